// Package cloudinit writes the four documents of a NoCloud seed, and checks a
// tenant's input for them when an instance is created.
//
// The tenant's user data is decoded, and then served as written wherever what Reeve
// adds can go beside it. The package does no I/O, and its errors never quote user data.
// Each step that reads or writes a tenant's text is first charged to a budget.
package cloudinit
