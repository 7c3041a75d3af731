package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	cloudformationtypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"hoplink/internal/contract/fieldtext"
)

const (
	lagWindow = 15 * time.Minute
	// longLag is far above the few seconds that a click usually waits, and below what raises the alarm.
	longLag = time.Minute
)

func (e *examination) checkAlarms(ctx context.Context) {
	names := e.deployed.idsOf(alarmType)
	if len(names) == 0 { // With no names, the call would list every alarm of the account.
		e.add(Unchecked, "Alarms", "The stack has none, so it is not Hop's home stack, or its deploy has not finished.", "")
		return
	}
	asked := &cloudwatch.DescribeAlarmsInput{AlarmNames: names, MaxRecords: new(int32(100))}
	described, err := cloudwatch.NewFromConfig(e.in(e.config.Region)).DescribeAlarms(ctx, asked)
	if err != nil {
		e.couldNotCheck("Alarms", "cloudwatch:DescribeAlarms", err)
		return
	}
	quiet := 0
	for _, alarm := range described.MetricAlarms {
		subject := "Alarm " + aws.ToString(alarm.AlarmName)
		switch alarm.StateValue {
		case types.StateValueOk:
			quiet++
		case types.StateValueAlarm:
			since := aws.ToTime(cmp.Or(alarm.StateTransitionedTimestamp, alarm.StateUpdatedTimestamp))
			e.add(Fails, subject, "It has been raised since "+fieldtext.Moment(since)+".", aws.ToString(alarm.AlarmDescription))
		default:
			e.add(Unchecked, subject, "It has too little data.", "")
		}
	}
	if missing := len(names) - len(described.MetricAlarms); missing > 0 {
		e.add(Warning, "Alarms", fmt.Sprintf("%d of the stack's no longer exist.", missing), "CloudFormation's drift detection shows which.")
	}
	if quiet > 0 {
		e.add(OK, "Alarms", fmt.Sprintf("%d of %d are quiet.", quiet, len(names)), "")
	}
}

func (e *examination) checkLag(ctx context.Context) {
	functions := e.deployed.of(functionType)
	i := slices.IndexFunc(functions, func(function cloudformationtypes.StackResourceSummary) bool {
		return strings.HasPrefix(aws.ToString(function.LogicalResourceId), "aggregate")
	})
	if i < 0 {
		e.add(Unchecked, "Lag", "The stack has no function aggregate.", "")
		return
	}
	figures, err := cloudwatch.NewFromConfig(e.in(e.config.Region)).GetMetricStatistics(ctx, &cloudwatch.GetMetricStatisticsInput{
		Namespace:  new("AWS/Lambda"),
		MetricName: new("IteratorAge"),
		Dimensions: []types.Dimension{{Name: new("FunctionName"), Value: functions[i].PhysicalResourceId}},
		Statistics: []types.Statistic{types.StatisticMaximum},
		StartTime:  new(e.Now.Add(-lagWindow)),
		EndTime:    &e.Now,
		Period:     new(int32(60)),
	})
	if err != nil {
		e.couldNotCheck("Lag", "cloudwatch:GetMetricStatistics", err)
		return
	}
	if len(figures.Datapoints) == 0 {
		e.add(Unchecked, "Lag", "aggregate has not run in the last 15 minutes. If there were clicks, it is not being called.", "")
		return
	}
	latest := slices.MaxFunc(figures.Datapoints, func(a, b types.Datapoint) int {
		return aws.ToTime(a.Timestamp).Compare(aws.ToTime(b.Timestamp))
	})
	lag := time.Duration(aws.ToFloat64(latest.Maximum)) * time.Millisecond
	found := "The latest clicks waited " + lag.Round(100*time.Millisecond).String() + " to be counted."
	if lag > longLag+time.Duration(e.config.BatchingWindowSeconds)*time.Second {
		e.add(Warning, "Lag", found, "See AggregatorLag in docs/operations.md.")
		return
	}
	e.add(OK, "Lag", found, "")
}
