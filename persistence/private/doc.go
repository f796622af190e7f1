// Package private runs the PostgreSQL server that Reeve uses when it is given no database_url.
//
// The cluster lives in the folder "postgres" of the data folder and listens only on a socket in there.
// The server is a child of this process: it is started again when it dies, and it stops when this
// process ends, however that happens.
package private
