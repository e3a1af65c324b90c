package hostconfig_test

import (
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("An envFile", func() {
	const entry = `{"command": "x", "envFile": ".env"}`

	DescribeTable("is read literally",
		func(text string, want ...string) {
			save(".env", text)
			Expect(specOf(entry).Env).To(Equal(want))
		},
		Entry("with dollars", "A=ab$CD9x\nB=\"${A}$A\"\nC=\\$A", "A=ab$CD9x", "B=${A}$A", `C=\$A`),
		Entry("with hyphens and dots in names", "api-key=1\napi.key=2\napi=3", "api=3", "api-key=1", "api.key=2"),
		Entry("with export", "export A=1\nexport\t B = 2\nexport=3\nexported=4", "A=1", "B=2", "export=3", "exported=4"),
		Entry("with either separator", "A: b=c\nD=http://e", "A=b=c", "D=http://e"),
		Entry("with each kind of quote", "A=\" 'a' \"\nB='\"b\"'\nC=`'c\"`", "A= 'a' ", `B="b"`, `C='c"`),
		Entry("with quotes inside", "A=it's\nB={\"b\": \"#\"}\nC=\"c\" d", "A=it's", `B={"b": "#"}`, `C="c" d`),
		Entry("with comments", "# it's\n  # A=0\nA=1 # one\nB='2' # it's\nC=3#4", "A=1", "B=2", "C=3"),
		Entry("with # in quotes", "A=\"a#b\"\nB='a # b' # c", "A=a#b", "B=a # b"),
		Entry("with blank values", "A=\nB=\"\"\nC= # none\nD=  ", "A=", "B=", "C=", "D="),
		Entry("with backslashes", `A=C:\new`+"\n"+`B='C:\new\'`+"\n"+`C="a\nb\r\t\\ \"#"`,
			`A=C:\new`, `B=C:\new\`, "C=a\nb\r"+`\t\\ \"#`),
		Entry("with values of several lines", "A=\"one \r\n\r\n# two\r\nB=3\" # end\r\nC='\nd'\nE=`f\ng`",
			"A=one \n\n# two\nB=3", "C=\nd", "E=f\ng"),
		Entry("with any line break and joined files", "\ufeffA=1\r\n\ufeffB=2\rC=3\n", "A=1", "B=2", "C=3"),
		Entry("in UTF-16", "\xff\xfeA\x00=\x00\xfc\x00", "A=ü"),
		Entry("with a name twice", "A=1\nA=2", "A=2"),
	)

	DescribeTable("with a line that cannot be read gives its number and no content",
		func(line, want string) {
			save(".env", "# ours\r\nA='1\r\n2'\r\n"+line+"\r\nZ=\"z\"\r\n")
			Expect(loadEntry(entry).Problem).To(MatchError(And(
				ContainSubstring("envFile .env: line 4: "+want), Not(ContainSubstring(secret)))))
		},
		Entry("without a separator", secret, "want NAME=VALUE"),
		Entry("without a name", "="+secret, "want NAME=VALUE"),
		Entry("with a space in the name", "set KEY="+secret, "want NAME=VALUE"),
		Entry("with an open quote", "KEY='"+secret, "the quote"),
		Entry("with a quote that a later line would close", `KEY="`+secret, "the quote"),
		Entry("with a null byte", "KEY=\x00"+secret, "it is not text"),
		Entry("in a Windows code page", "KEY=\xfc"+secret, "it is not text"),
	)

	DescribeTable("is among the files of its entry",
		func(entry string, broken bool) {
			server := loadEntry(entry)
			Expect(server.Problem != nil).To(Equal(broken))
			Expect(server.Files).To(Equal([]string{filepath.Join(project, "a.env")}))
		},
		Entry("by a relative path", `{"command": "x", "envFile": "a.env"}`, false),
		Entry("by a variable", `{"command": "x", "EnvFile": "${workspaceFolder}${/}a.env"}`, false),
		Entry("that is remote", `{"url": "http://127.0.0.1/mcp", "envFile": "a.env"}`, false),
		Entry("that has no command", `{"envFile": "a.env"}`, true),
		Entry("that lacks a variable", `{"command": "${UNSET_ANYWHERE}", "envFile": "a.env"}`, true),
		Entry("that has a wrong type before it", `{"args": 1, "envFile": "a.env"}`, true),
		Entry("that has a member twice", `{"command": "x", "command": "y", "envFile": "a.env"}`, true),
	)

	BeforeEach(func() { save("a.env", "A=1") })

	It("is among them if it is broken or missing, but not if its path is unknown", func() {
		save("a.env", secret)
		Expect(load(`{"servers": {"a": {"command": "x", "envFile": "a.env"}, "b": {"command": "x", "envFile": "~/b"},
			"c": {"command": "x", "envFile": "${UNSET_ANYWHERE}/c"}, "d": {"command": "x"}}}`)).To(HaveExactElements(
			HaveField("Files", ConsistOf(filepath.Join(project, "a.env"))), HaveField("Files", ConsistOf(home+"/b")),
			HaveField("Files", BeEmpty()), HaveField("Files", BeEmpty())))
	})
})
