package resources

var (
	CatchAlls     = []string{catchAll, lastCatchAll}
	IsSDKNotFound = isSDKNotFound
)
