package decoder_test

import (
	"testing"

	"github.com/wirecol/wirecol/internal/fault"
)

// The Java tests compare this mapping with Flink itself. These cases show a
// change in it without a JVM.
func TestProtobufFlinkMapping(t *testing.T) {
	proto2 := proto2M(`enum E { B = 2; C = 3; } message In { optional int32 n = 1 [default = 5]; }
		optional int32 n = 1 [default = 7]; optional E e = 2; optional In inner = 3; repeated int32 r = 4;
		map<string, E0> m = 5; oneof o { string s = 6; } enum E0 { Z = 0; } extensions 9;`) + `extend M { optional int32 x = 9; }`
	proto3 := proto3M(`enum E { A = 0; } uint32 u = 1; fixed64 f = 2; E e = 3; optional int32 n = 4; repeated E r = 5;
		google.protobuf.Timestamp t = 6; google.protobuf.Int32Value w = 7; oneof o { string s = 8; bool b = 9; }`)
	for _, table := range []wireTable{
		{proto2, "", []wireCase{
			{"proto2, absent", "", `{}`},
			{"a default that is sent", "0807 1a00", `{n:7 inner:{}}`},
			{"extensions are not read", "4801", `{}`},
			{"a closed enum skips a number", "1003 1009", `{e:"C"}`},
			{"invalid text is replaced as the JDK does", "3204 eda08061", "{s:\"\ufffda\"}"},
			{"invalid text in a map", "2a03 0a01ff", "invalid_utf8 m[0].key@2"},
		}},
		{proto2, "read_default_values=true", []wireCase{
			{"proto2 with defaults", "", `{n:7 e:"B" inner:{n:5} r:[] m:<> s:""}`},
			{"zero is not the default", "0800 1a020800", `{n:0 e:"B" inner:{n:0} r:[] m:<> s:""}`},
		}},
		{proto3, "", []wireCase{
			{"proto3, absent", "", `{u:0 f:0 e:"A" n:0 s:"" b:false}`},
			{"unsigned keeps its bits", "08ffffffff0f 11feffffffffffffff", `{u:-1 f:-2 e:"A" n:0 s:"" b:false}`},
			{"an unknown enum number", "1809 2a020900", `{u:0 f:0 e:"UNRECOGNIZED" n:0 r:["UNRECOGNIZED" "A"] s:"" b:false}`},
			{"well-known types are rows", "32020801 3a00", `{u:0 f:0 e:"A" n:0 t:{seconds:1 nanos:0} w:{value:0} s:"" b:false}`},
			{"a displaced member has its default", "420161 4801", `{u:0 f:0 e:"A" n:0 s:"" b:true}`},
		}},
		{proto3, "read_default_values=true", []wireCase{
			{"proto3 with defaults", "", `{u:0 f:0 e:"A" n:0 r:[] t:{seconds:0 nanos:0} w:{value:0} s:"" b:false}`},
		}},
		{proto3, "enums=number columns=e", []wireCase{
			{"an unknown number in a numeric column", "1809", "out_of_range e@0"},
		}},
	} {
		withoutOracle(t, table.file, "mapping=flink "+table.options, nil).checkCases(t, table.cases)
	}

	_, rejects, err := withoutOracle(t, proto3, "mapping=flink", nil).tryDecode([][]byte{nil})
	if err != nil || len(rejects) != 1 || rejects[0].Code != fault.NullMessage {
		t.Errorf("a tombstone gives %v (error %v)", rejects, err)
	}
}
