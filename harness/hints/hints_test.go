package hints_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/mcp-conform/mcp-conform/harness/hints"
	"github.com/mcp-conform/mcp-conform/harness/message"
)

func TestHints(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "hints")
}

func tool(name, annotations string) message.JSON {
	return message.JSON{Raw: fmt.Appendf(nil, `{"name":%q,"annotations":{%s}}`, name, annotations)}
}

const readOnly = `"readOnlyHint":true`

var _ = DescribeTable("A tool with the read-only hint",
	func(names string, callable, accused bool) {
		var wrong []string
		for name := range strings.FieldsSeq(names) {
			if hinted := tool(name, readOnly); hints.ReadOnly(hinted) != callable || (hints.Contradiction(hinted) != "") != accused {
				wrong = append(wrong, name)
			}
		}
		Expect(wrong).To(BeEmpty())
	},
	Entry("may be called if its name only reads", `get_run_status list_updates get_commit search_posts get_settings echo
		find github.getCommit list_run_artifacts list-deleted-files getCreatedAt directory_tree get_design_context
		maps_get_place list_writers get_address droplet-list read_multiple_files getURLs get_news 検索`, true, false),
	Entry("is neither called nor accused if its name is in doubt", `run_query create_preview delete_preview validate_delete
		add add_numbers create_chart remove_background execute_sql query_run list_update weather_update can_delete
		get_delete_marker deletefile addfile deletes_file undelete rerun_job create_commit_message write_poem s3_upload_list
		upload_url update_status drop_off_points send_request merge_pdfs get_and_run search_replace truncate_text
		windows_update_info commit power-off-droplet snapshot-droplet email_user`, false, false),
	Entry("is accused if its acting verb clearly writes", `delete_user delete-user deleteUser files.delete DELETE_USER delete
		github_delete_repo DBDelete droplet-delete create_issue issue_create write_file update_customer send_email drop_table
		get_or_create_user find_and_delete jira_update_issue add_comment_to_issue removeUsers purge_cache s3DeleteObject
		delete_list`, false, true),
)

var _ = DescribeTable("Other hints",
	func(name, annotations string, callable bool, contradiction string) {
		Expect(hints.ReadOnly(tool(name, annotations))).To(Equal(callable))
		Expect(hints.Contradiction(tool(name, annotations))).To(MatchRegexp(contradiction))
	},
	Entry("none", "delete_user", ``, false, "^$"),
	Entry("a string is no hint", "get_user", `"readOnlyHint":"true"`, false, "^$"),
	Entry("destructive as well", "get_user", readOnly+`,"destructiveHint":true`, false, "^$"),
	Entry("read-only and not destructive", "get_user", readOnly+`,"destructiveHint":false`, true, "^$"),
	Entry("a deletion that only adds", "delete_user", `"destructiveHint":false`, false, `destructiveHint is false.*"delete"`),
	Entry("a creation that only adds", "create_user", `"destructiveHint":false`, false, "^$"),
)
