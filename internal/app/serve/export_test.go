package serve

// Open lets a test choose the order of the background work.
var Open = open
