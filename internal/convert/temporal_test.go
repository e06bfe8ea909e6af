package convert

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/penstock/penstock/internal/column"
	"github.com/penstock/penstock/internal/types"
)

func TestAutoDates(t *testing.T) {
	expect(t, "DATE", Options{},
		"2024-02-29", "2024-02-29", "2000-2-29", "2000-02-29", "0001-01-01", "0001-01-01", "9999-12-31", "9999-12-31",
		"17-DEC-1980", "1980-12-17", "1-january-2020", "2020-01-01", "12/17/1980", "1980-12-17", " 1/2/2024 ", "2024-01-02",
		"2024-01-31T23:59:59.123456789-08:00", "2024-01-31"+lostDigits, "2024-01-31 00:00", "2024-01-31",
		"1700000000", "2023-11-14"+lostDigits, "1700000000000", "2023-11-14"+lostDigits, "-1", "1969-12-31"+lostDigits)
	refuse(t, "DATE", Options{}, types.CodeDate,
		"", "-", "0000-00-00", "0000-01-01", "1900-02-29", "2024-04-31", "2024-13-01", "2024/01/31", "01-31-2024", "31/01/2024",
		"1/2/24", "24-01-31", "17-DEC-80", "10000-01-01", "2024-01", "2024-01-31x", "2024-01-31 25:00", "1.5", "17-Decem-1980")
}

func TestAutoTimes(t *testing.T) {
	expect(t, "TIME", Options{},
		"20:57", "20:57:00", "1:2:3", "01:02:03", "20:57:01.5", "20:57:01.5", "20:57:01.123+07:00", "20:57:01.123", "20:57:01Z", "20:57:01",
		"07:57 PM", "19:57:00", "12:00:01 am", "00:00:01", "12:00:01.25 PM", "12:00:01.25")
	refuse(t, "TIME", Options{}, types.CodeTime,
		"", "20", "1230", "24:00:00", "20:60", "20:57:60", "20:57:61", "13:00 PM", "0:30 AM", "10:30-11:30", "20:57:01.", "20:57:01.1234567890", "2024-01-31")
}

func TestAutoTimestamps(t *testing.T) {
	for _, tc := range [][3]string{ // text, wall clock, instant if that differs
		{"2013-04-28", "2013-04-28 00:00:00"},
		{"2013-04-28T20", "2013-04-28 20:00:00"},
		{"2013-04-28 20:57", "2013-04-28 20:57:00"},
		{"2013-04-28T20:57:01.123456", "2013-04-28 20:57:01.123456"},
		{"2013-04-28t20:57:01z", "2013-04-28 20:57:01"},
		{"2013-04-28T20:57+07:00", "2013-04-28 20:57:00", "2013-04-28 13:57:00"},
		{"2013-04-28T20:57:01.5-07:30", "2013-04-28 20:57:01.5", "2013-04-29 04:27:01.5"},
		{"2013-04-28 20:57:01-07", "2013-04-28 20:57:01", "2013-04-29 03:57:01"},
		{"2013-04-28 20:57:01 +07:00", "2013-04-28 20:57:01", "2013-04-28 13:57:01"},
		{"2013-04-28 20:57:01.1 -0700", "2013-04-28 20:57:01.1", "2013-04-29 03:57:01.1"},
		{"2013-04-28 20:57:01 0700", "2013-04-28 20:57:01", "2013-04-28 13:57:01"},
		{"Thu, 21 Dec 2000 16:01:07", "2000-12-21 16:01:07"},
		{"Thu, 21 Dec 2000 04:01:07.5 PM +0200", "2000-12-21 16:01:07.5", "2000-12-21 14:01:07.5"},
		{"2/18/2008 02:36:48", "2008-02-18 02:36:48"},
		{"2/18/2008 2:36 PM", "2008-02-18 14:36:00"},
		{"Mon Jul 08 18:09:51 +0100 2013", "2013-07-08 18:09:51", "2013-07-08 17:09:51"},
		{"9999-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999"},
	} {
		if tc[2] == "" {
			tc[2] = tc[1]
		}
		expect(t, "TIMESTAMP", Options{}, tc[0], tc[1])
		expect(t, "TIMESTAMP_TZ", Options{}, tc[0], tc[2])
	}
	refuse(t, "TIMESTAMP", Options{}, types.CodeTimestamp,
		"", "20:57:01", "2013-04-28T", "2013-04-28 20:57:01 UTC", "2013-04-28 20:57:60", "2013-04-28 20:57:010700", "2013-04-28 20:57:01 07",
		"2013-04-28 20:57:01+19:00", "2013-04-28 20:57:01+07:60", "2013-04-28 20:57:01+", "2013-04-28 20:57:01Z1", "1700000000.5")
}

func TestEpochs(t *testing.T) {
	for _, declared := range []string{"TIMESTAMP", "TIMESTAMP_LTZ"} {
		expect(t, declared, Options{Location: time.FixedZone("", 3600)},
			"0", "1970-01-01 00:00:00", "0000000000000001", "1970-01-01 00:00:01",
			"31535999999", "2969-05-02 23:59:59", "31536000000", "1971-01-01 00:00:00",
			"31535999999999", "2969-05-02 23:59:59.999", "31536000000000", "1971-01-01 00:00:00",
			"31535999999999999", "2969-05-02 23:59:59.999999", "31536000000000000", "1971-01-01 00:00:00",
			"-1", "1969-12-31 23:59:59", "-31536000001", "1968-12-31 23:59:59.999",
			"-31536000000000001", "1968-12-31 23:59:59.999999"+lostDigits,
			"253402300799999999000", "9999-12-31 23:59:59.999999", "253402300800000000000", types.CodeTimestamp,
			"-62135596800000000000", "0001-01-01 00:00:00", "-62135596800000000001", types.CodeTimestamp)
	}
}

func TestPrecision(t *testing.T) {
	expect(t, "TIME", Options{}, "10:00:00.123456000", "10:00:00.123456", "10:00:00.9999999", "10:00:00.999999"+lostDigits)
	expect(t, "TIME(0)", Options{}, "10:00:00.0", "10:00:00", "10:00:00.9", "10:00:00"+lostDigits)
	expect(t, "TIMESTAMP(3)", Options{}, "1969-12-31 23:59:59.9999", "1969-12-31 23:59:59.999"+lostDigits)
}

func TestLocation(t *testing.T) {
	for name, pairs := range map[string][]string{
		"America/New_York": {
			"2024-01-01", "2024-01-01 05:00:00", "2024-07-01 00:00:00", "2024-07-01 04:00:00", "2024-07-01 00:00:00Z", "2024-07-01 00:00:00",
			"2024-03-10 02:30:00", "2024-03-10 07:30:00", "2024-03-10 03:00:00", "2024-03-10 07:00:00", // skipped, and just after
			"2024-11-03 01:30:00", "2024-11-03 05:30:00", "2024-11-03 02:00:00", "2024-11-03 07:00:00", // repeated, and just after
		},
		"Europe/Berlin": {"2024-03-31 02:30:00", "2024-03-31 01:30:00", "2024-10-27 02:30:00", "2024-10-27 00:30:00"},
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "TIMESTAMP_LTZ", Options{Location: zone}, pairs...)
		expect(t, "TIMESTAMP", Options{Location: zone}, "2024-03-10 02:30:00", "2024-03-10 02:30:00")
	}
}

func TestModels(t *testing.T) {
	const misfit = types.CodeTimestampModel
	for model, pairs := range map[string][]string{
		"dd.mm.yyyy":   {"31.01.2024", "2024-01-31 00:00:00", "1. 2 .  0024", "0024-02-01 00:00:00", "1.2.24", misfit, "1.2.024", misfit, "31.02.2024", misfit, "1.1.0", misfit, "2024-01-31", misfit, "1700000000", misfit},
		"UUUU-MO-D":    {"-44-3-15", "-0044-03-15 00:00:00", "0-2-29", "0000-02-29 00:00:00", "-9999-1-1", "-9999-01-01 00:00:00"},
		"YY":           {"69", "2069-01-01 00:00:00", "70", "1970-01-01 00:00:00", "5", "2005-01-01 00:00:00", "2024", misfit},
		"Y/MON":        {"24/september", "2024-09-01 00:00:00"},
		"DY MMMM DD":   {"tue  Sep 3", "1970-09-03 00:00:00", "TueSep 3", misfit, "Xyz Sep 3", misfit},
		"YYYYMMDD":     {"20240115", "2024-01-15 00:00:00", "2024115", misfit},
		"DDMONYYYY":    {"5jan2024", "2024-01-05 00:00:00"},
		"HH24MISS.FF3": {"010203.45", "1970-01-01 01:02:03.45", "010203", "1970-01-01 01:02:03", "010203.4567", misfit},
		"SSFF2":        {"0125", "1970-01-01 00:00:01.25"},
		"S.FF0":        {"1", "1970-01-01 00:00:01", "1.5", misfit},
		"H:ME:S,FF":    {"1:2:3,000004", "1970-01-01 01:02:03.000004", "24:0:0,0", misfit},
		"HH12:MI PM":   {"12:05 am", "1970-01-01 00:05:00", "1:05 PM", "1970-01-01 13:05:00", "13:05 PM", misfit, "1:05", misfit},
		"H12P":         {"1p", "1970-01-01 13:00:00", "12A", "1970-01-01 00:00:00"},
		"HH12:MI":      {"12:05", "1970-01-01 12:05:00", "13:05", misfit},
		"HH TZH:TZM":   {"10 -01:30", "1970-01-01 11:30:00", "10 01:30", "1970-01-01 08:30:00", "10 Z", "1970-01-01 10:00:00", "10 +0130", misfit},
		"H24:MITZHTZM": {"10:00+0130", "1970-01-01 08:30:00", "10:000130", misfit, "10:00+01", misfit},
		"HH TZH":       {"10 +2", "1970-01-01 08:00:00", "10 +02:00", misfit},
		"YYYY年MM月DD日":  {"2024年1月31日", "2024-01-31 00:00:00"},

		"YYYY-MM-DD HH24:MI:SS EST":   {"2024-01-31 10:02:03 EST", "2024-01-31 10:02:03", "2024-01-31 10:02:03 E4T", misfit},
		"H:MI hours PDT":              {"1:02 hours PDT", "1970-01-01 01:02:00"},
		"DDth de MON":                 {"04th de Jul", "1970-07-04 00:00:00"},
		"YYYY-MO-DTH:ME:SZ":           {"2024-1-2T3:4:5Z", "2024-01-02 03:04:05"},
		`YYYY-MM-DDTHH24 "hours UTC"`: {"2024-01-31T10 hours UTC", "2024-01-31 10:00:00", "2024-01-31T10", misfit},
	} {
		t.Run(model, func(t *testing.T) { expect(t, "TIMESTAMP_TZ", Options{TimestampFormat: model}, pairs...) })
	}
}

func TestEachKindHasItsOwnModel(t *testing.T) {
	o := Options{DateFormat: "YYYY-DD-MM", TimeFormat: "SS:MI:HH24", TimestampFormat: "YYYY-DD-MM HH24:SS:MI"}
	expect(t, "DATE", o, "2024-01-02", "2024-02-01", "x", types.CodeDateModel)
	expect(t, "TIME", o, "01:02:03", "03:02:01", "x", types.CodeTime)
	expect(t, "TIMESTAMP", o, "2024-01-02 01:02:03", "2024-02-01 01:03:02", "x", types.CodeTimestampModel)
	expect(t, "TIME", Options{TimeFormat: "YYYY HH24"}, "1960 10", "10:00:00")
}

func TestDatesAgreeWithTime(t *testing.T) {
	c := converter(t, "DATE", Options{})
	v, r := column.NewVector(c.typ), Report{}
	var text []byte
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() <= 9999; day = day.Add(11 * 24 * time.Hour) {
		text = append(day.AppendFormat(text[:0], time.DateOnly), ' ')
		v.Truncate(0)
		c.Append(&v, [][]byte{text[:len(text)-1], text}, &r)
		if want := int32(day.Unix() / 86400); len(r.Failed) > 0 || v.Int32s[0] != want || v.Int32s[1] != want {
			t.Fatalf("%s is %v, want %d; failed %v", text, v.Int32s, want, r.Failed)
		}
	}
}

func TestTimestampsAgreeWithTime(t *testing.T) {
	const shown = "2006-01-02 15:04:05.999999"
	r := rand.New(rand.NewPCG(5, 5))
	for range 1000 {
		at := time.Unix(r.Int64N(315e9)-62e9, r.Int64N(1e6)*1000).In(time.FixedZone("", (r.IntN(105)-48)*900))
		for layout, model := range map[string]string{
			time.RFC3339Nano:                            "",
			"2006-01-02 15:04:05.000000000 -0700":       "",
			"Mon, 02 Jan 2006 03:04:05.999999 PM -0700": "",
			"January 2, 2006 3:4:5.999999PM -07:00":     "MMMM DD, YYYY HH12:MI:SS.FFAM TZH:TZM",
			"20060102150405.000000-0700":                "YYYYMMDDHH24MISS.FF6TZHTZM",
		} {
			o := Options{TimestampFormat: model}
			expect(t, "TIMESTAMP_TZ", o, at.Format(layout), at.UTC().Format(shown))
			expect(t, "TIMESTAMP", o, at.Format(layout), at.Format(shown))
		}
		epoch := time.UnixMicro(31536e9 + r.Int64N(31e15)).UTC()
		expect(t, "TIMESTAMP", Options{}, strconv.FormatInt(epoch.UnixMicro(), 10), epoch.Format(shown))
	}
}
