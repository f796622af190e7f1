// Package attribute describes a resource's attributes as a table, from which its schema, plans and states follow.
//
// Reeve normalises what it is given, and an import knows nothing of the configuration. Terraform lets a plan keep the
// state's value in place of the configured one only if neither is null. So every attribute that may be left out is
// also computed, and the state holds an empty value, not null. That is what keeps a plan empty for any spelling.
package attribute
