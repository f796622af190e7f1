// Package lldp hears which switch port each network port is cabled to. It sends nothing.
package lldp
