// Package efi gives a written disk its entry in the UEFI boot order.
package efi
