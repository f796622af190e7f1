// Package driver is what the actors need of a BMC, whatever protocol it speaks.
//
// Every [Driver] can identify a system, read and switch its power, and set its boot device
// (driver.go). The other capabilities are optional: a driver has one by implementing its interface,
// such as [FirmwareUpdater] or [DriveEraser] (optional.go).
//
// What a driver implements holds for its protocol. What one system behind it can do is in
// [System.Can], which every identification reads afresh.
//
// These rules hold for every call, and package bmc/drivertest checks them:
//
//   - It makes one try. Waiting and retrying belong to package lifecycle.
//   - Every error is a [*BMCError], which says whether a write may have been carried out.
//   - It sends nothing once its context has ended.
//   - No error holds a password, a session's token or the query of an image's URI.
package driver
