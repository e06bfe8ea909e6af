// Package pipetest tests a pipeline in memory, in milliseconds, with no cloud
// account.
//
// [New] gives a [Lake], whose DB is the real one. Its mem, s3, azure and gcs
// URLs lead to memory and announce their files as a cloud queue does, so the
// code that declares a pipeline in production runs unchanged:
//
//	func TestOrders(t *testing.T) {
//		lake := pipetest.New(t)
//		if err := declare(t.Context(), lake.DB); err != nil { // your tables, stages and pipes
//			t.Fatal(err)
//		}
//		lake.Put("landing", "day1.csv", "id,amount\n1,19.99\n2,lots\n")
//		lake.Drain()
//
//		lake.WantRows("orders", `
//			id | amount
//			1  | 19.99`)
//		lake.WantRejects("orders", `
//			file     | line | column
//			day1.csv | 3    | amount`)
//	}
//
// The clock stands still until [Lake.Advance]. The kit starts no goroutine and
// never sleeps, and it works inside [testing/synctest.Test], DB.Run included.
//
// [Lake.Drain] also commits what channels have buffered, for [Lake.WantChannels]
// and [Lake.WantStreamRejects] to compare.
//
// [Lake.Exec] runs a pipeline that is written as Snowflake's statements. Its
// buckets and its queues become those in memory.
//
// # Comparing
//
// The Want methods take a grid: a header that chooses the columns to compare,
// then a line for each row, in any order, with "|" between the cells. Blank
// lines and the space around a cell do not count. The order does count for a
// query that has an ORDER BY. [WantStructs] takes structs in place of a grid.
//
// Numbers compare by value, so 19.90 matches 19.9, also within JSON. Other values
// are spelled as by [format.Text], so a null is NULL.
// JSON is compact. Text is in Go's quotes if it is empty, is "NULL", starts with
// a quote, has space at either end, or has a character that does not print. A
// "|" within a value is "\|".
//
// # Faults
//
// [Lake.DropEvent], [Lake.DelayEvent] and [Lake.RepeatEvent] do what queues do,
// and [Lake.FailReads] what storage does. They need a stage at one of the four
// schemes, and fail the test on any other, such as an internal stage.
package pipetest
