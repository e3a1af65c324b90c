package hints

import "strings"

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var (
	// writing verbs change something, whatever they act on.
	writing = set(`delete destroy erase overwrite publish purge reboot rename revoke terminate uninstall unpublish
		update upload upsert wipe`)
	// writingToStores do so if they act on something stored. Otherwise they may compute, as in add_numbers.
	writingToStores = set(`add append approve archive assign cancel clear close create deploy disable drop edit enable
		insert install invite kill merge modify move patch post push put remove reset restart save send set stop submit
		truncate write`)
	// otherWriting verbs often change something.
	otherWriting = set(`abort accept ack acknowledge activate adjust alter apply attach ban bind broadcast bump buy change
		checkout clean cleanup click clone complete configure confirm connect copy deactivate decline decrement deregister del deny detach
		discard dismiss dispatch do downgrade drain duplicate emit empty enqueue enroll eval evaluate evict exec execute
		expire fill finalize fix flush follow forget forward generate grant halt hide increment ingest init initialize
		invalidate invoke join kick launch leave login logout make manage mark migrate mkdir mount mutate mute mv navigate
		new notify nuke pause pay perform persist pin place press promote provision prune rebase redeem refresh register
		reject reopen replace reply resize resolve restore resume retry revert rm rmdir rollback rotate scale sell
		shutdown sign spawn start subscribe suspend swap switch toggle touch trash upgrade withdraw`)
	// verbsOrNouns are as often what a tool reads, as in get_commit.
	verbsOrNouns = set(`archive backup block book build change charge checkout comment commit complete deploy deposit
		download empty export fork import invite launch like link lock merge new order patch pin place post purchase push
		refund release reply run schedule share start star stop store sync tag trade transfer trash trigger tweet upload vote`)
	// alsoNews may be nouns inside a name, as in weather_update.
	alsoNews = set(`archive deploy merge patch post push reboot set stop update upload`)
	// composing verbs may only return a text when they act on something composed, as in create_commit_message.
	composing  = set(`create edit merge truncate write`)
	composed   = set(`config email key mail message password tweet`)
	destroying = set(`delete destroy drop erase purge truncate wipe`)

	// unmistakable verbs are known inside a longer word, and shortVerbs before something stored.
	unmistakable = strings.Fields(`create delete destroy execute insert modify purge remove rename update upload write`)
	shortVerbs   = strings.Fields(`add drop edit kill move post put run save send set`)
	inflections  = set(`s d ed r rs er ers ing ion ions able`)

	reading = set(`analyze browse compare describe explain fetch find get inspect lookup read retrieve show summarize
		validate verify`)
	readingOrNouns = set(`check count list query search view`)
	// softening words make a tool one that only talks about an action.
	softening = set(`advice advisor allowed analysis can candidates check checker cost date diff docs documentation dry dryrun
		eligibility estimate example examples guide has help hint history how howto impact info instructions is last latest
		pending plan prepare preview progress propose recommend required should simulate simulation stats status suggest
		suggestions syntax template test tips url validate validation what whatif would`)
	conjunctions = set(`and or then`)
	prepositions = set(`as at by for from in into on to with`)

	stored = set(`account alert app backup booking branch bucket calendar card channel cluster collection column comment
		commit config contact container credential customer database db deployment dir directory dns doc document
		domain droplet email entities entity entry event file folder group index instance invoice issue item job key label
		mail meeting member memory message namespace note notification object order page password payment permission pod
		post pr process project record release reminder repo repository role row secret server service setting sms
		snapshot subscription table task ticket todo tweet user vm volume webhook workflow workspace`)
)
