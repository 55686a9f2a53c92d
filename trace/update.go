package trace

// Update is news of a [History] that is being followed: it may have grown.
type Update struct {
	// History, if set, holds the sessions so far. It is another than before
	// when a new leader or a restart has begun a new trace.
	History History
	// Notice is a sentence about the connection, if there is something to say.
	Notice string
	// Lost says that no sessions arrive until the next Update, and Notice why.
	Lost bool
}
