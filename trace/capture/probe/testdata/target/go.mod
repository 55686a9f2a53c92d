module target

// The oldest Go that Delve supports, and the one that Volcano is released with.
go 1.25
