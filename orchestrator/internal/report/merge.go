package report

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Merge joins the reports of the jobs of one pipeline. A stack that is in several reports takes
// its result from the one that started last, since that job was run again.
func Merge(reports ...*Report) *Report {
	merged := &Report{Version: Version, Stacks: map[string]Stack{}}
	byStart := slices.SortedStableFunc(slices.Values(reports), func(a, b *Report) int { return a.Started.Compare(b.Started) })
	var commands, failures []string
	var end time.Time
	for _, r := range byStart {
		maps.Copy(merged.Stacks, r.Stacks)
		merged.Orphans = append(merged.Orphans, r.Orphans...)
		commands = appendNew(commands, r.Command)
		failures = appendNew(failures, r.Error)
		if r.Started.IsZero() {
			continue
		}
		if merged.Started.IsZero() {
			merged.Started = r.Started
		}
		if finished := r.Started.Add(time.Duration(r.Seconds * float64(time.Second))); finished.After(end) {
			end = finished
		}
	}
	merged.Command = strings.Join(commands, ", ")
	merged.Error = strings.Join(failures, "\n")
	merged.Seconds = end.Sub(merged.Started).Seconds()
	slices.Sort(merged.Orphans)
	merged.Orphans = slices.DeleteFunc(slices.Compact(merged.Orphans), func(name string) bool {
		return merged.Stacks[name].Status == Destroyed
	})
	return merged
}

func appendNew(list []string, text string) []string {
	if text == "" || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}
