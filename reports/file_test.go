package reports_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/reports"
)

func writeNew(w io.Writer) error {
	_, err := io.WriteString(w, "new")
	return err
}

var _ = Describe("WriteFile", func() {
	It("replaces a file and leaves nothing else", func() {
		path := saved("earlier")
		Expect(reports.CheckWritable(path)).To(Succeed())
		Expect(contents(path)).To(Equal("earlier"))
		Expect(reports.WriteFile(path, writeNew)).To(Succeed())
		Expect(contents(path)).To(Equal("new"))
		Expect(os.ReadDir(filepath.Dir(path))).To(HaveLen(1))
	})

	It("keeps the earlier file when the write fails", func() {
		path, full := saved("earlier"), errors.New("disk full")
		Expect(reports.WriteFile(path, func(w io.Writer) error { return errors.Join(writeNew(w), full) })).
			To(MatchError(full))
		Expect(contents(path)).To(Equal("earlier"))
		Expect(os.ReadDir(filepath.Dir(path))).To(HaveLen(1))
	})

	It("creates nothing when it only checks", func() {
		folder := GinkgoT().TempDir()
		Expect(reports.CheckWritable(filepath.Join(folder, "report.json"))).To(Succeed())
		Expect(os.ReadDir(folder)).To(BeEmpty())
	})

	It("refuses a bad path before and at the write", func() {
		folder := GinkgoT().TempDir()
		for path, cause := range map[string]string{folder: "directory",
			filepath.Join(folder, "a", "b"): "its folder does not exist", "": "empty"} {
			Expect(reports.CheckWritable(path)).To(MatchError(ContainSubstring(cause)))
			Expect(reports.WriteFile(path, writeNew)).To(MatchError(ContainSubstring(cause)))
		}
	})

	It("appends to stdout where that is a file", func() {
		path := saved("findings\n")
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		Expect(err).NotTo(HaveOccurred())
		stdout := os.Stdout
		os.Stdout = file
		err = errors.Join(reports.WriteFile(path, writeNew), reports.WriteFile("-", writeNew), file.Close())
		os.Stdout = stdout
		Expect(err).NotTo(HaveOccurred())
		Expect(contents(path)).To(Equal("findings\nnewnew"))
	})
})
