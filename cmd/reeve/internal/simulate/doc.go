// Package simulate carries out `reeve simulate`: it turns flags into the machines of package sim, runs them, and writes
// their inventory.
package simulate
