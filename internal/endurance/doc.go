// Package endurance holds only tests, which treat real processes roughly: kills, crowds, full disks and damaged files.
//
// Whatever happens, the home opens, nothing that was shown as saved is missing, and no secret leaks.
package endurance
