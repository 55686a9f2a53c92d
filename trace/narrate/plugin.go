package narrate

// PluginWords says by what a plugin answers where a trace gives no reason.
type PluginWords struct {
	// Orders says why it puts a job first.
	Orders string
	// Admits says when it lets in a job on which it has abstained.
	Admits string
	// Preempts gives the test that a pod passed to be its victim, and Reclaims
	// the one between queues, if that differs.
	Preempts, Reclaims string
	// Ranks is set if the jobs' priorities are the figures behind its answers.
	Ranks bool
}

// Plugin returns a plugin's words. Each is empty where it has none.
func Plugin(name string) PluginWords { return pluginWords[name] }

var pluginWords = map[string]PluginWords{
	"priority":    {Ranks: true},
	"sla":         {Orders: "due sooner", Admits: "once its sla-waiting-time has passed, if it has one"},
	"gang":        {Orders: "below its minimum", Preempts: "its job keeps its minimum without it"},
	"conformance": {Preempts: "it is not a critical pod"},
	"pdb":         {Preempts: "no disruption budget forbids it"},
	"cdp":         {Preempts: "it is not within a cooldown time"},
	"proportion":  {Reclaims: "its queue holds more than its share"},
	"capacity":    {Reclaims: "its queue holds more than it deserves, and keeps its guarantee"},
	"drf": {
		Orders:   "holds less",
		Preempts: "its job keeps a dominant share no smaller than the other's",
		Reclaims: "the other queue stays ahead in the hierarchy of shares",
	},
}
