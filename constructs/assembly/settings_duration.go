package assembly

import (
	"fmt"
	"time"
)

// Duration is a time span, written in JSON as text such as "90s" or "1h30m". Zero means the default.
type Duration time.Duration

// String returns the span as it is written in JSON.
func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	span, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf(`%q is not a duration: write a number and a unit, such as "30s" or "5m"`, text)
	}
	*d = Duration(span)
	return nil
}
