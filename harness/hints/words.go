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
	otherWriting = set(`abort accept ack acknowledge activate adjust allocate alter apply associate attach authorize
		ban bind broadcast bump burn buy change checkout clean cleanup click clone compact complete configure confirm
		connect copy cycle deactivate deallocate decline decrease decrement del deny deprovision deregister detach
		disassociate discard disconnect dismiss dispatch do downgrade drain duplicate emit empty enqueue enrol enroll
		escalate eval evaluate evict exec execute expire fill finalize fix flush follow forget forward freeze generate
		grant halt hide impersonate increase increment ingest init initialize invalidate invoke join kick launch leave
		login logout make manage mark migrate mint mkdir mount mutate mute mv navigate new notify nuke pause pay perform
		persist pin place populate press promote provision prune rebase recycle redeem refresh register reject reopen
		repair replace reply reschedule reserve resize resolve restore resume retry revert revive rm rmdir rollback
		rotate scale seed sell shred shut shutdown sign spawn start subscribe suspend swap switch toggle touch
		transition trash turn upgrade vacuum withdraw`)
	// verbsOrNouns are as often what a tool reads, as in get_commit.
	verbsOrNouns = set(`archive backup block book build call change charge checkout comment commit complete deploy
		deposit download email empty export flag fork import invite label launch like link lock mail merge new open
		order patch pin place post power purchase push record refund release reply run schedule share snapshot star
		start stop store sync tag trade transfer trash trigger tweet upload vote`)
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
