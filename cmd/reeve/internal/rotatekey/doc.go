// Package rotatekey carries out `reeve rotate-key`: it finds the two keys, and keeps the data folder's key file in step
// with the database. The database's part is package keyrotation's.
package rotatekey
