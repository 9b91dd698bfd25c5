package ecosystem

import "testing"

// Each source declares one test, which is skipped and asserts something, after a comment that names another.
func TestSyntaxOfEachLanguage(t *testing.T) {
	for file, c := range map[string]struct{ source, name string }{
		"a_spec.rb":    {"# it 'b' do\nit 'adds up' do\n  skip\n  expect(1).to eq 1\nend", "adds up"},
		"test_a.rb":    {"# def test_b\ndef test_sum\n  skip\n  assert_equal 1, 1\nend", "test_sum"},
		"ATest.php":    {"// function testB() {}\nfunction testSum() { $this->markTestSkipped(); $this->assertTrue(true); }", "testSum"},
		"a_test.exs":   {"# test \"b\" do\n@tag :skip\ntest \"adds up\" do\n  assert 1\nend", "adds up"},
		"a_test.cc":    {"/*\nTEST(A, B) {} */\nTEST(A, Sum) { GTEST_SKIP(); EXPECT_EQ(1, 1); }", "A, Sum"},
		"ATests.swift": {"// func testB() {}\nfunc testSum() throws { throw XCTSkip(); XCTAssertTrue(true) }", "Sum"},
		"ATests.cs":    {"// [Fact] void B() {}\n[Fact(Skip = \"x\")]\npublic async Task Sum() { Assert.True(true); }", "Sum"},
		"a_test.dart":  {"// test('b', () {});\ntest('adds up', () { expect(1, 1); }, skip: true);", "adds up"},
	} {
		s := SyntaxOf(file)
		text, code := s.Blank([]byte(c.source))
		m := s.Declaration().FindAllSubmatchIndex(code, -1)
		if !NamedAsTest(file) || len(m) != 1 || string(text[m[0][2]:m[0][3]]) != c.name || !s.Skip().Match(code) || !s.Assertion().Match(code) {
			t.Errorf("%s: declarations at %v in %q", file, m, code)
		}
	}
}
