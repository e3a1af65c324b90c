package causes

var ownBugRules = []rule{}
