package limits

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mcp-conform/mcp-conform/internal/lazy"
)

const (
	largestAmount = math.MaxInt32
	longestTime   = 7 * 24 * time.Hour
)

var (
	// Separators must stand between groups of three, so that "1,5 MiB" is not read as 15 MiB.
	amountPattern = lazy.Regexp(`^(?:[1-9]\d{0,2}(?:[,_]\d{3})+|\d+)(\.\d+)?\s*([a-z]*)$`)
	timePattern   = lazy.Regexp(`^(\d*\.?\d+ ?[a-z]+ ?)+$|^0$`)
	ratePattern   = lazy.Regexp(`^(\d+)\s*/\s*([^,]+?)(?:,?\s*burst\s+(\d+))?$`)
	timeWords     = strings.NewReplacer(" ", "", "milliseconds", "ms", "millisecond", "ms",
		"seconds", "s", "second", "s", "secs", "s", "sec", "s",
		"minutes", "m", "minute", "m", "mins", "m", "min", "m", "hours", "h", "hour", "h")
)

// Set returns a copy of the set with one row changed, from text as people write it:
// "4 MiB", "4194304", "10 s", "5/s burst 10", "off". Letter case does not matter.
func (v Values) Set(name, text string) (Values, error) {
	row, err := settableRow(name)
	if err != nil {
		return v, err
	}
	given, err := row.parse(strings.ToLower(strings.Join(strings.Fields(text), " ")))
	if err == nil {
		err = row.check(given)
	}
	if err != nil {
		return v, fmt.Errorf("%s: %.40q: %w", row.ID, text, err)
	}
	return v.with(row.ID, given), nil
}

func normalID(name string) ID { return ID(strings.ToLower(strings.TrimSpace(name))) }

func settableRow(name string) (Row, error) {
	row, ok := byID[normalID(name)]
	if !ok {
		return row, fmt.Errorf("no row is called %.60q; `mcp-conform list --rows` names them", name)
	}
	if row.Unit == "" {
		return row, fmt.Errorf("%s takes no value", row.ID)
	}
	return row, nil
}

func (row Row) parse(text string) (value, error) {
	if text == "off" && (row.ZeroIsOff || row.Unit == PerPeriod) {
		return value{}, nil
	}
	switch row.Unit {
	case PerPeriod:
		rate, err := parseRate(text)
		return value{rate: rate}, err
	case Time:
		duration, err := ParseTime(text)
		return value{amount: int64(duration)}, err
	case Bytes:
		size, err := ParseSize(text)
		return value{amount: size}, err
	default:
		count, err := ParseCount(text)
		return value{amount: count}, err
	}
}

// ParseCount reads a whole number, such as 25000 or 25,000.
func ParseCount(text string) (int64, error) {
	count, err := strconv.ParseInt(strings.NewReplacer(",", "", "_", "").Replace(text), 10, 64)
	if err != nil || !amountPattern().MatchString(text) {
		return 0, errors.New("want a whole number such as 64")
	}
	return count, nil
}

// ParseSize reads a number of bytes, such as 4 MiB or 4194304.
func ParseSize(text string) (int64, error) {
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(text), "bytes"), "byte"))
	parts := amountPattern().FindStringSubmatch(text)
	size, err := humanize.ParseBytes(strings.ReplaceAll(text, "_", ""))
	if parts == nil || err != nil {
		return 0, errors.New("want a size such as 4 MiB or 4194304")
	}
	switch fraction, unit := parts[1], strings.ToUpper(parts[2]); {
	case fraction != "" && (unit == "" || unit == "B"):
		return 0, errors.New("want a whole number of bytes, such as 4096 or 4,096")
	case len(fraction) == len(".000") && text[0] != '0':
		return 0, errors.New("the dot may part thousands or decimals; write the size without it")
	case len(unit) == 1 && unit != "B":
		// nginx and Docker read 4m as 4 MiB, Kubernetes reads 4M as 4 MB.
		return 0, fmt.Errorf("write %siB for powers of 1024 or %sB for powers of 1000", unit, unit)
	}
	return int64(min(size, math.MaxInt64)), nil
}

// ParseTime reads a time with its unit, such as 10 s or 2 minutes.
func ParseTime(text string) (time.Duration, error) {
	text = strings.ToLower(text)
	duration, err := time.ParseDuration(timeWords.Replace(text))
	if err != nil || !timePattern().MatchString(text) {
		return 0, errors.New("want a time with its unit, such as 10 s or 500 ms")
	}
	return duration, nil
}

func parseRate(text string) (Rate, error) {
	malformed := errors.New(`want a rate such as "5/s", "100/10s burst 20" or "off"`)
	parts := ratePattern().FindStringSubmatch(text)
	if parts == nil {
		return Rate{}, malformed
	}
	count, period, burst := parts[1], parts[2], parts[3]
	if period[0] > '9' {
		period = "1" + period
	}
	if burst == "" {
		burst = count
	}
	var rate Rate
	var errs [3]error
	rate.Count, errs[0] = strconv.Atoi(count)
	rate.Period, errs[1] = ParseTime(period)
	rate.Burst, errs[2] = strconv.Atoi(burst)
	if errors.Join(errs[:]...) != nil {
		return Rate{}, malformed
	}
	return rate, nil
}

func (row Row) check(given value) error {
	switch {
	case row.Unit == PerPeriod:
		if given.rate == (Rate{}) {
			return nil
		}
		return cmp.Or(checkAmount("the count", int64(given.rate.Count)), checkAmount("the burst", int64(given.rate.Burst)),
			checkTime(given.rate.Period))
	case given.amount == 0 && row.ZeroIsOff:
		return nil
	case row.Unit == Time:
		return checkTime(time.Duration(given.amount))
	}
	return checkAmount("the value", given.amount)
}

func checkAmount(name string, amount int64) error {
	if amount < 1 || amount > largestAmount {
		return fmt.Errorf("%s must lie between 1 and %s", name, humanize.Comma(largestAmount))
	}
	return nil
}

// checkTime wants whole milliseconds, since the JSON form carries nothing finer.
func checkTime(duration time.Duration) error {
	if duration < time.Millisecond || duration > longestTime || duration%time.Millisecond != 0 {
		return errors.New("a time must be whole milliseconds between 1 ms and 168 h")
	}
	return nil
}
