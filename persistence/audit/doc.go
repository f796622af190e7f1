// Package audit stores and reads the trail of the changes that callers of the API make.
//
// Whoever stores such a change describes its subject as [Fields], before and after, and writes the [Entry] in the same
// transaction. The same fields give the subject's ETag.
package audit
