// Package keyrotation changes the key under which a site's secrets are stored.
//
// It does so in one transaction, with every node shut out. So the database is at all times wholly under one key, and
// nothing else in Reeve has to know two.
package keyrotation
