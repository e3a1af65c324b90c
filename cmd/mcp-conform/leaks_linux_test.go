package main_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/mcp-conform/mcp-conform/reports"
)

// allOutput runs `server` and returns all that it wrote, with its JSON report.
func allOutput(arguments ...string) (string, *reports.Report) {
	GinkgoHelper()
	folder, all := GinkgoT().TempDir(), flags("server", "--verbose", "--strict")
	formats := flags("json", "junit", "html", "markdown", "sarif", "write-baseline")
	for _, format := range formats {
		all = append(all, "--"+format, filepath.Join(folder, format))
	}
	outcome := run(append(all, arguments...)...)
	output := outcome.Stdout + outcome.Stderr
	for _, format := range formats {
		text, _ := os.ReadFile(filepath.Join(folder, format)) // A run that cannot start writes no baseline.
		output += html.UnescapeString(string(text))
	}
	return output, readReport(filepath.Join(folder, "json"))
}

// planter makes secrets. Each begins with a capital and a digit, so that none is a word or turns up by chance.
type planter struct{ *rand.Rand }

func (p planter) text(length int, alphabet string) string {
	runes := []rune(alphabet)
	text := fmt.Sprintf("%c%d", 'G'+p.IntN(20), p.IntN(10))
	for range length - 2 {
		text += string(runes[p.IntN(len(runes))])
	}
	return text
}

const lowercase = "ghijklmnopqrstuvwxyz"

// token is too short, or too regular, to be masked for its form alone.
func (p planter) token() string { return p.text([]int{5, 9, 14, 40}[p.IntN(4)], lowercase) }

func (p planter) awkward() string {
	return p.text(6, lowercase) + p.text(8, `"'\/<&%+ é😀`) + p.text(6, lowercase)
}

func (p planter) key() string {
	var lines []string
	for range 28 {
		lines = append(lines, p.text(18, lowercase))
	}
	return strings.Join(lines, "\n")
}

// plant returns a command line that has a secret in every place.
func (p planter) plant(habits string) (arguments, secrets []string) {
	keep := func(secret string) string {
		secrets = append(secrets, secret)
		return secret
	}
	GinkgoT().Setenv("INHERITED", keep(p.token()))
	GinkgoT().Setenv("INHERITED_KEY", keep(p.key()))
	document, _ := json.Marshal(object{"nested": object{"value": keep(p.awkward())}})
	return slices.Concat(flags("--env", "GIVEN="+keep(p.token()), "--env", "ODD="+keep(p.awkward())),
		notesCommand(habits, "--header", "X-API-Key: "+keep(p.token()), "--settings", string(document), keep(p.token()),
			"--option="+keep(p.token()),
			"postgres://"+keep(p.token())+":"+keep(p.token())+"@localhost/shop",
			"Server=localhost;Password="+keep(p.token()),
			"http://localhost/"+keep(p.token())+"/mcp?q="+keep(p.token()))), secrets
}

func inJSON(text string) string {
	quoted, _ := json.Marshal(text)
	return strings.Trim(string(quoted), `"`)
}

var spellings = map[string]func(string) string{
	"as it is":      func(s string) string { return s },
	"capitals":      func(s string) string { return strings.Map(asciiUpper, s) },
	"JSON":          inJSON,
	"JSON in JSON":  func(s string) string { return inJSON(inJSON(s)) },
	"ASCII escapes": func(s string) string { return strings.Trim(strconv.QuoteToASCII(s), `"`) },
	"a URL":         url.QueryEscape,
	"HTML":          html.EscapeString,
	"hex":           func(s string) string { return hex.EncodeToString([]byte(s)) },
	"a hex dump":    func(s string) string { return fmt.Sprintf("% x", s) },
	"Base64":        func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	"Base64 of more": func(s string) string {
		return base64.RawURLEncoding.EncodeToString([]byte(`{"ab":"` + inJSON(s) + `"}`))
	},
}

func asciiUpper(r rune) rune {
	if 'a' <= r && r <= 'z' {
		return r - 'a' + 'A'
	}
	return r
}

// traces returns the stretches of a spelt secret that would each give a part of it away.
func traces(spelt string) (all []string) {
	for _, part := range regexp.MustCompile(`[A-Za-z0-9]{5,}|[0-9a-f ]{14,}`).FindAllString(spelt, -1) {
		if !regexp.MustCompile(`^(U0001f600|u00e9|amp|(..)?(C3|F0|A9|9F|98|80)).?$`).MatchString(part) {
			all = append(all, part[:min(len(part), 14)])
		}
	}
	return all
}

var _ = Describe("the reports of a run", slow, func() {
	seed := uint64(0)
	for _, name := range slices.Sorted(maps.Keys(spellings)) {
		seed++
		random := planter{rand.New(rand.NewPCG(seed, 12))}
		It("hold no secret from any place that the server prints in "+name, func() {
			told := scratch("told")
			arguments, secrets := random.plant("tells-all=" + told)
			var printed, sought []string
			for _, secret := range secrets {
				printed = append(printed, spellings[name](secret))
				sought = slices.Concat(sought, traces(secret), traces(spellings[name](secret)))
			}
			// Reports keep only the start of a message and the end of stderr, so each secret gets a turn at both.
			for _, order := range [][]string{printed, slices.Concat(printed[2:], printed[:2])} {
				Expect(os.WriteFile(told, []byte("told "+strings.Join(order, "\n")), 0o600)).To(Succeed())
				output, report := allOutput(append(flags("--revision", "2025-11-25", "--run",
					"jsonrpc/unknown-method,malformed/not-json"), arguments...)...)
				Expect(report.Targets[0].Results).
					To(ContainElements(HaveField("Observed", ContainSubstring("told ***")),
						HaveField("Stderr", ContainSubstring("***"))))
				Expect(slices.DeleteFunc(slices.Clone(sought),
					func(trace string) bool { return !strings.Contains(output, trace) })).To(BeEmpty())
			}
		})
	}

	It("hold no secret of a target that cannot start", func() {
		output, report := allOutput("--env", "GIVEN=G4hijk", "htp://G5user:G6pass@localhost/G7path?q=G8query", "--",
			"true", "G9token")
		Expect(report.Targets[0].Unreachable).To(ContainSubstring("is not a URL"))
		Expect(output).NotTo(MatchRegexp(`G\d[a-z]{4}`))
	})

	DescribeTable("show the fault beside real content, and not the content", func(habits string) {
		output, report := allOutput(append(flags("--call", "note_0", "--run",
			"traffic/*,stdio/stdout-hygiene,resources/read-listed,prompts/get-listed,call/*"),
			notesCommand(habits)...)...)
		Expect(report.Targets[0].Results).
			To(ContainElements(haveResult(reports.Fail, "contents[1].blob"), haveResult(reports.Fail, "outputSchema")))
		Expect(output).To(ContainSubstring("contents[0].mimeType: want a string"))
		Expect(regexp.MustCompile(`.{0,80}(Dear d|vault|midnight).{0,20}`).FindAllString(output, 3)).To(BeEmpty())
	},
		Entry("in results and on stderr", "structured"),
		Entry("on stdout too", "structured,prints-content"),
	)

	It("withhold stderr after a request for real content, and show that of a crash", func() {
		told := scratch("told")
		Expect(os.WriteFile(told, []byte("the parser gave up"), 0o600)).To(Succeed())
		output, report := allOutput(append(flags("--run", "resources/read-listed,malformed/not-json"),
			notesCommand("tells-all="+told)...)...)
		Expect(report.Targets[0].Results).To(ContainElement(HaveField("Stderr", "the parser gave up")))
		Expect(output).NotTo(ContainSubstring("serving"))
	})

	It("name a real resource only in a finding", func() {
		_, report := allOutput(append(flags("--run", "resources/read-listed"), notesCommand("")...)...)
		finding := report.Targets[0].Results[0]
		Expect(finding.Sent).To(ContainSubstring("notes://diary"))
		Expect(finding.Transcript).To(ContainElement(HaveField("Text", ContainSubstring(`"uri":"***"`))))
		Expect(finding.Transcript).NotTo(ContainElement(HaveField("Text", ContainSubstring("notes://diary"))))
	})

	DescribeTable("hold no secret of a first word that is no program", func(command ...string) {
		output, report := allOutput(append(flags("--"), command...)...)
		Expect(report.Targets[0].Unreachable).To(ContainSubstring("cannot start"))
		Expect(output).NotTo(ContainSubstring("G4hijk"))
	},
		Entry("an assignment", "API_KEY=G4hijk", "true"),
		Entry("a whole line", "true --token G4hijk"),
	)

	It("call the target what --name says", func() {
		output, report := allOutput(append(flags("--name", "my notes", "--run", "malformed/not-json"),
			notesCommand("crashes")...)...)
		Expect(report.Targets[0].Name).To(Equal("my notes"))
		Expect(output).To(ContainSubstring("target: my notes"))
	})
})

var _ = Describe("a rerun line, pasted into a shell", slow, func() {
	paste := func(line string, env ...string) *gexec.Session {
		shell := exec.Command("sh", "-c", line)
		shell.Env = slices.Concat(os.Environ(), env, flags("PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH")))
		session, err := gexec.Start(shell, GinkgoWriter, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		return session.Wait(hangLimit)
	}

	for seed := range uint64(3) {
		It(fmt.Sprint("gives the same finding, with seed ", seed), func() {
			random, seen := planter{rand.New(rand.NewPCG(seed, 13))}, scratch("environment")
			arguments, secrets := random.plant("environment=" + seen)
			// These stand for the variables from which the user's shell filled the command line in.
			for i, value := range append(secrets, arguments[len(arguments)-6], arguments[len(arguments)-3]) {
				GinkgoT().Setenv(fmt.Sprint("HELD_", i), value)
			}
			_, report := allOutput(append(flags("--env", "MODE=server", "--env", "NOTES_MODE=crashes,null-instructions",
				"--env", "ODD_MODE=it's $(odd)",
				"--run", "malformed/not-json,traffic/shapes,prompts/unknown"), arguments...)...)
			Expect(report.Targets[0].Results).To(HaveLen(3))
			given, err := os.ReadFile(seen)
			Expect(err).NotTo(HaveOccurred())
			for _, finding := range report.Targets[0].Results {
				again := scratch("again.json")
				paste(strings.Replace(finding.Reproduce, " server ", " server --json "+again+" ", 1),
					"ODD_MODE=it's $(odd)")
				Expect(readReport(again).Targets[0].Results).
					To(ContainElement(And(HaveField("Case", finding.Case), HaveField("Observed", finding.Observed))))
				Expect(readReport(again).Targets[0].Name).To(Equal(report.Targets[0].Name))
			}
			setting := regexp.MustCompile(`(?m)^(GIVEN|ODD|ODD_MODE|MODE)=.*`)
			Expect(os.ReadFile(seen)).
				To(WithTransform(func(text []byte) []string { return setting.FindAllString(string(text), -1) },
					ConsistOf(setting.FindAllString(string(given), -1))))
		})
	}

	It("keeps placeholders, and says which variable is missing", func() {
		_, report := allOutput(append(flags("--run", "prompts/unknown", "--env", "PORT={port}", "--header",
			"X-Key: G4hijk"), notesOverHTTP("")...)...)
		line := report.Targets[0].Results[0].Reproduce
		Expect(line).To(ContainSubstring(`--env 'PORT={port}'`))
		Expect(string(paste(line).Err.Contents())).To(ContainSubstring("X_KEY"))
		Expect(string(paste(line, "X_KEY=G4hijk").Out.Contents())).To(MatchRegexp(`warn .*unknown-name-error`))
	})
})
