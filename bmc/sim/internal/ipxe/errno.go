package ipxe

import "net/http"

// errno is an iPXE error code; zero is success. Its low byte differs between platforms and carries
// no meaning, so one value stands for both.
type errno uint32

const (
	errUnauthorized   errno = 0x020c613c
	errForbidden      errno = 0x410c613c
	errNotFound       errno = 0x2d0c613b
	errHTTPClient     errno = 0x1d0c643b
	errHTTPServer     errno = 0x1d0c653b
	errRefused        errno = 0x0f0a6095
	errTimedOut       errno = 0x4c072035
	errScheme         errno = 0x3c092003
	errNotBootable    errno = 0x2e008001
	errUnknownCommand errno = 0x2e022001
	errNoSuchThing    errno = 0x2d022001
	errNotEqual       errno = 0x46022001
	errInvalid        errno = 0x1c162202
	errNoMemory       errno = 0x31008006
)

func httpErrno(status int) errno {
	switch {
	case status < http.StatusMultipleChoices:
		return 0
	case status == http.StatusUnauthorized:
		return errUnauthorized
	case status == http.StatusForbidden:
		return errForbidden
	case status == http.StatusNotFound:
		return errNotFound
	case status < http.StatusInternalServerError:
		return errHTTPClient
	default:
		return errHTTPServer
	}
}
