// Package pgtest gives tests empty databases on a real PostgreSQL server.
//
// A package's tests share one server, which starts when it is first needed:
//
//	func TestMain(m *testing.M) { pgtest.Main(m) }
//	func TestSomething(t *testing.T) { url := pgtest.URL(t) }
//
// A test that takes the database away uses NewServer, so that it disturbs no other. PgBouncer puts a real
// pooler in front of a database.
package pgtest
