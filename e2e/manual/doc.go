// Package manual holds the manual against the built binary. Its tests check every link and every flag that a page
// names, run pages' commands as printed against simulated machines, and run the other client commands as an operator
// types them. The package itself reads and follows a page's examples, also for the tests that boot a real OS.
package manual
