// Package unpack reads a stream that may be under zstd, gzip or xz, in bounded memory.
package unpack
