package reports

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	baselineFormat   = 1
	maxBaselineBytes = 4 << 20
	// maxValueBytes keeps aliases from multiplying a long value.
	maxValueBytes = 16 << 10
)

var transports = []string{"stdio", "http", "sse", "unix", "websocket", "grpc", "grpc-typed"}

// LoadBaseline reads a baseline file of at most 4 MiB. If caseIDs are given, an entry for any other case is an error.
func LoadBaseline(path string, caseIDs ...string) (*Baseline, error) {
	data, err := readText(path, maxBaselineBytes)
	if err != nil {
		return nil, fmt.Errorf("baseline %s: %w", path, err)
	}
	baseline, err := parseBaseline(data, caseIDs)
	if err != nil {
		return nil, fmt.Errorf("baseline %s: %w", path, err)
	}
	return baseline, nil
}

func parseBaseline(data []byte, caseIDs []string) (*Baseline, error) {
	document, err := onlyDocument(data)
	if err != nil {
		return nil, err
	}
	list, err := knownList(document.Content[0])
	if err != nil {
		return nil, err
	}
	baseline := &Baseline{comment: comments(document, list)}
	lines, observedBytes := map[[sha256.Size]byte]int{}, 0
	for _, node := range list.Content {
		entry, err := readEntry(node, caseIDs)
		if err != nil {
			return nil, err
		}
		observed := strings.Join(entry.Observed, "\x00")
		if observedBytes += len(observed); observedBytes > maxBaselineBytes {
			return nil, fmt.Errorf(`line %d: aliases make the "observed" texts larger than 4 MiB`, node.Line)
		}
		scope := strings.Join([]string{entry.Case, entry.Cause, entry.Transport, entry.Revision, entry.Target,
			string(entry.Verdict),
			string(entry.Aftermath), observed}, "\x00")
		key := sha256.Sum256([]byte(scope))
		if first, repeated := lines[key]; repeated {
			return nil, fmt.Errorf("line %d: %s is already listed on line %d", node.Line, entry.describe(), first)
		}
		lines[key] = node.Line
		baseline.entries = append(baseline.entries, commentedEntry{BaselineEntry: entry, comment: comments(node, nil),
			line: node.Line})
	}
	return baseline, nil
}

func onlyDocument(data []byte) (*yaml.Node, error) {
	var only *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && only == nil:
			return nil, errors.New(`it is empty; a baseline without entries is the line "format: 1"`)
		case errors.Is(err, io.EOF):
			return only, nil
		case err != nil:
			return nil, fmt.Errorf(
				"%w; look for an unquoted \": \" in a text, a tab as indent, a no-break space or a ``` fence", err)
		case isNull(document.Content[0]):
		case only != nil:
			return nil, fmt.Errorf("line %d: a second YAML document begins; a baseline is one", document.Line)
		default:
			only = &document
		}
	}
}

func isNull(node *yaml.Node) bool { return node.Tag == "!!null" }

func knownList(root *yaml.Node) (*yaml.Node, error) {
	// A later format may have other keys, so its number is the better complaint.
	top, keysErr := members(root, "format", "known")
	format := 0
	if node := top["format"]; node != nil {
		format, _ = strconv.Atoi(node.Value)
	}
	if format <= baselineFormat && keysErr != nil {
		return nil, keysErr
	}
	if err := checkFormat(format, baselineFormat); err != nil {
		return nil, err
	}
	list := top["known"]
	if list == nil || isNull(list) {
		return &yaml.Node{}, nil
	}
	if list.Kind != yaml.SequenceNode {
		return nil,
			fmt.Errorf(`line %d: "known" must be a list, each entry beginning with "- case:" or "- cause:"`, list.Line)
	}
	return list, nil
}

// members returns a mapping's values by lower-case key, and an error for the first key that is unknown or repeated.
func members(mapping *yaml.Node, keys ...string) (values map[string]*yaml.Node, err error) {
	if mapping.Kind != yaml.MappingNode {
		return nil, fmt.Errorf(`line %d: want "key: value" pairs with the keys %s`, mapping.Line, strings.Join(keys, ", "))
	}
	values = map[string]*yaml.Node{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := strings.ToLower(strings.TrimSpace(pair[0].Value)), pair[1]
		switch {
		case err != nil:
		case !slices.Contains(keys, key):
			err = fmt.Errorf("line %d: the key %.60q is none of %s", pair[0].Line, pair[0].Value, strings.Join(keys, ", "))
		case values[key] != nil:
			err = fmt.Errorf("line %d: %q is given twice", pair[0].Line, key)
		}
		if value.Kind == yaml.AliasNode {
			value = value.Alias
		}
		values[key] = value
	}
	return values, err
}

func readEntry(node *yaml.Node, caseIDs []string) (BaselineEntry, error) {
	keys := []string{"case", "cause", "transport", "revision", "target", "verdict", "aftermath", "observed", "reason"}
	values, err := members(node, keys...)
	if err != nil {
		return BaselineEntry{}, err
	}
	if (values["case"] == nil) == (values["cause"] == nil) {
		return BaselineEntry{}, fmt.Errorf(`line %d: the entry needs either a "case" or a "cause"`, node.Line)
	}
	text := map[string]string{"verdict": string(Fail)}
	var observed []string
	for _, key := range keys {
		value := values[key]
		if value == nil {
			if key == "reason" {
				return BaselineEntry{}, fmt.Errorf("line %d: the entry has no %q", node.Line, key)
			}
			continue
		}
		if key == "observed" {
			if observed, err = readObserved(value); err != nil {
				return BaselineEntry{}, err
			}
		} else if text[key], err = readMember(key, value, caseIDs); err != nil {
			return BaselineEntry{}, fmt.Errorf("line %d: %w", value.Line, err)
		}
	}
	return BaselineEntry{Case: text["case"], Cause: text["cause"], Transport: text["transport"], Revision: text["revision"],
		Target: text["target"], Verdict: Verdict(text["verdict"]), Aftermath: Aftermath(text["aftermath"]),
		Observed: observed, Reason: text["reason"]}, nil
}

func readObserved(node *yaml.Node) (texts []string, err error) {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode && len(node.Content) > 0 {
		items = node.Content
	}
	if len(items) > maxFaults {
		return nil, fmt.Errorf(`line %d: "observed" lists more than %d texts`, node.Line, maxFaults)
	}
	for _, item := range items {
		text, err := readMember("observed", cmp.Or(item.Alias, item), nil)
		if err != nil {
			return nil, fmt.Errorf(`line %d: %w; give one text or a list of texts, in quotes if they hold ": "`,
				item.Line, err)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func readMember(key string, node *yaml.Node, caseIDs []string) (string, error) {
	if len(node.Value) > maxValueBytes {
		return "", fmt.Errorf("%q is longer than 16 KiB", key)
	}
	text := strings.TrimSpace(node.Value)
	if node.Kind != yaml.ScalarNode || isNull(node) || text == "" {
		return "", fmt.Errorf("%q needs one value, as text", key)
	}
	lower := strings.ToLower(text)
	switch key {
	case "case":
		if i := slices.IndexFunc(caseIDs, func(id string) bool { return strings.EqualFold(id, text) }); i >= 0 {
			return caseIDs[i], nil
		}
		// The steps of a calls file are the user's own, and one baseline serves runs with and without them.
		if strings.HasPrefix(lower, "calls/") {
			return lower, nil
		}
		if len(caseIDs) > 0 {
			return "", fmt.Errorf("no case is called %.100q; `mcp-conform list` names them", text)
		}
	case "cause":
		return lower, nil
	case "transport":
		if !slices.Contains(transports, lower) {
			return "", fmt.Errorf("the transport %.40q is none of %s", text, strings.Join(transports, ", "))
		}
		return lower, nil
	case "revision":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return "", fmt.Errorf("the revision %.40q is not a date such as 2025-11-25", text)
		}
	case "verdict":
		if !Verdict(lower).isFinding() {
			return "", fmt.Errorf("the verdict %.40q is none of fail, blocked, warn", text)
		}
		return lower, nil
	case "aftermath":
		if !slices.Contains(aftermaths, Aftermath(lower)) {
			return "", fmt.Errorf("the aftermath %.40q is none of healthy, connection-lost, unresponsive, exited", text)
		}
		return lower, nil
	case "target":
		// A name is compared as it stands.
		return node.Value, nil
	}
	return text, nil
}

// comments gathers the comments in and around a node, apart from those of the entries in list.
func comments(node, list *yaml.Node) string {
	parts := []string{node.HeadComment, node.LineComment}
	if node != list {
		for _, child := range node.Content {
			parts = append(parts, comments(child, list))
		}
	}
	return joinPresent("\n", append(parts, node.FootComment)...)
}
