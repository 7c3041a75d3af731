package awsenv

// The outputs of the stack that hop admin reads.
const (
	BaseURLOutput         = "BaseUrl"
	LinksTableOutput      = "LinksTable"
	StatisticsTableOutput = "StatisticsTable"
	ArchiveBucketOutput   = "ArchiveBucket"
)
