package fn

import "github.com/cdktforchestrator/cdktf-orchestrator/constructs"

// FormatDate writes an RFC 3339 timestamp in a format such as "YYYY-MM-DD".
func FormatDate[S1, S2 String](format S1, timestamp S2) constructs.Ref[string] {
	return constructs.Call[string]("formatdate", format, timestamp)
}

// PlanTimestamp returns the time of the plan.
func PlanTimestamp() constructs.Ref[string] {
	return constructs.Call[string]("plantimestamp")
}

// TimeAdd adds a duration, such as "24h", to a timestamp.
func TimeAdd[S1, S2 String](timestamp S1, duration S2) constructs.Ref[string] {
	return constructs.Call[string]("timeadd", timestamp, duration)
}

// TimeCmp returns -1, 0 or 1 as a is before, at or after b.
func TimeCmp[S1, S2 String](a S1, b S2) constructs.Ref[int] {
	return constructs.Call[int]("timecmp", a, b)
}

// Timestamp returns the time of the apply.
func Timestamp() constructs.Ref[string] {
	return constructs.Call[string]("timestamp")
}
