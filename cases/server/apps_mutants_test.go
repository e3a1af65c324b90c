package server_test

import (
	"strings"

	"github.com/mcp-conform/mcp-conform/reports"
)

// onlyForAppHosts is an Out that shows the view, under that URI, only to a client that has declared the extension.
func onlyForAppHosts(uri string) func(request, line string) string {
	return func(request, line string) string {
		if strings.Contains(request, "io.modelcontextprotocol/ui") {
			return strings.ReplaceAll(line, `"resourceUri":"ui://conform/app"`, `"resourceUri":"`+uri+`"`)
		}
		return strings.ReplaceAll(line, `"ui":{"resourceUri"`, `"other":{"resourceUri"`)
	}
}

var (
	viewInBlob = mutant{Fault: "none, with a view in a blob",
		Out: substituting("DOCTYPE", `"text":"[^"]*"`, `"blob":"PCEtLSBhIC0tPjwhZG9jdHlwZSBodG1sPjxwPg=="`)}
	viewWithNulls = mutant{Fault: "none, with nulls and members of its own in a view's metadata",
		Out: replaceOut(`"permissions":{}`, `"permissions":null,"theme":1`)}
	viewOnRequest = mutant{Fault: "none, with a view only for hosts that declare the extension",
		Out: onlyForAppHosts("ui://conform/app")}
	otherUI = mutant{Fault: "none, with another use of the key ui",
		Out: replaceOut(`"resourceUri":"ui://conform/app","visibility":["model","app"]`, `"color":"red","visibility":"hidden"`)}
)

var _ = register(viewInBlob, viewWithNulls, viewOnRequest, otherUI,
	mutant{Case: "apps/tool-metadata", Fault: "names a web page", Says: "no ui:// URI",
		Out: replaceOut(`"resourceUri":"ui:`, `"resourceUri":"https:`)},
	mutant{Case: "apps/tool-metadata", Fault: "has one word for visibility", Says: "no list",
		Out: replaceOut(`["model","app"]`, `"app"`)},
	mutant{Case: "apps/tool-metadata", Fault: "has the policy on the tool", Says: "only from the view", Warns: true,
		Out: replaceOut(`"visibility"`, `"csp":{},"visibility"`)},
	mutant{Case: "apps/view-readable", Fault: "names another URI to hosts with the extension", Says: "ui://conform/old",
		Out: onlyForAppHosts("ui://conform/old")},
	mutant{Case: "apps/view-type", Fault: "serves plain HTML", Says: `the mimeType "text/html"`,
		Out: replaceOut(";profile=mcp-app", "")},
	mutant{Case: "apps/view-type", Fault: "serves the path of its file", Says: "holds no HTML",
		Out: substituting("DOCTYPE", `"text":"[^"]*"`, `"text":"dist/app.html"`)},
	mutant{Case: "apps/view-metadata", Fault: "has two origins in one", Says: "connectDomains[0] is not one origin",
		Out: replaceOut(`.invalid"]`, `.invalid https://other.invalid"]`)},
	mutant{Case: "apps/view-metadata", Fault: "asks for a permission by true", Says: "permissions.camera is of the type boolean",
		Out: replaceOut(`"permissions":{}`, `"permissions":{"camera":true}`)},
	mutant{Case: "apps/view-metadata", Fault: "writes snake case", Says: "connect_domains", Warns: true,
		Out: replaceOut("connectDomains", "connect_domains")},
	mutant{Case: "apps/view-metadata", Fault: "writes a directive", Says: "connect-src", Warns: true,
		Out: replaceOut("connectDomains", "connect-src")},
	mutant{Case: "apps/view-metadata", Fault: "leaves out a level", Says: "hosts read _meta.ui.csp", Warns: true,
		Out: replaceOut(`"ui":{"csp"`, `"csp":{},"ui":{"other"`)},
	mutant{Case: "apps/view-metadata", Fault: "lists one origin as a string", Says: "the listed entry",
		Out: replaceOut(`"name":"app"`, `"name":"app","_meta":{"ui":{"csp":{"connectDomains":"https://a.invalid"}}}`)},
	mutant{Case: "apps/tool-metadata", Fault: "writes snake case", Says: "_meta.ui.resource_uri", Warns: true,
		Out: replaceOut("resourceUri\":\"ui", "resource_uri\":\"ui")},
	mutant{Case: "apps/view-type", Fault: "answers under a web URL", Says: "have the URI",
		Out: substituting("DOCTYPE", "ui://conform", "https://conform")},
)

var _ = spare(
	variant{"a view in a blob", viewInBlob, "apps/view-type", reports.Pass, "well-formed"},
	variant{"nulls in a view's metadata", viewWithNulls, "apps/view-metadata", reports.Pass, "well-formed"},
	variant{"a view on request", viewOnRequest, "apps/view-readable", reports.Pass, "each was read"},
	variant{"another use of the key ui", otherUI, "apps/tool-metadata", reports.Skip, "no tool has"},
)
