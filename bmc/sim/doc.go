// Package sim simulates servers behind Redfish and IPMI BMCs. It imports nothing else of Reeve, and a machine
// learns nothing except over the wire: its BMC takes requests, its iPXE follows the scripts
// that it fetches, and its kernel acts on its own command line, which may make it Reeve's agent.
//
// [New] makes a [Machine]. Its [BMC] is an http.Handler, and a [Network] gives each BMC an address
// on loopback. [Images] serves kernels, disk images and firmware, [Script] writes the iPXE scripts
// that boot the kernels, and a [Fault] makes any part misbehave. An idle machine has no goroutine and
// no timer, but for two goroutines that wait if [BMC.ServeIPMI] was called.
//
// One mutex guards a machine with all its BMCs. Exported methods, timers and the boot goroutines take
// it; every other method expects it to be held.
package sim
