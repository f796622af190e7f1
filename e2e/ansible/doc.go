// Package ansible has Debian's Ansible read the inventories that the built binary prints. It connects to no machine.
package ansible
