// Package download reads an image over HTTP or HTTPS as one stream, resumes it where it breaks, and checks its
// digest. Its errors are [protocol.Failure]s, which never show the URL's user or query.
package download
