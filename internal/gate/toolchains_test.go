package gate

import (
	"os"
	"strings"
	"testing"
)

// Debian's repository of Java libraries holds these versions only.
const samplePOM = `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>
<plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.0</version></plugin>
<plugin><artifactId>maven-compiler-plugin</artifactId><version>3.10.1</version></plugin>
<plugin><artifactId>maven-surefire-plugin</artifactId><version>2.22.3</version></plugin>
</plugins></build></project>`

// TestToolchains detects each project's gate and runs it with the real tool. Each has one test
// that passes, one that is skipped, and one that fails until WANT, in it, becomes 2.
func TestToolchains(t *testing.T) {
	t.Parallel()
	if os.Getenv("RALPH_TEST_TOOLCHAINS") == "" {
		t.Skip("needs Maven, Ruby, PHP, Elixir, CMake, Deno, Task, mise, Yarn and bun: set RALPH_TEST_TOOLCHAINS=1")
	}
	const rakefile = "require 'rake/testtask'\nRake::TestTask.new"
	const nodeTest = "const { test } = require('node:test'), assert = require('assert')\n" +
		"test('good', () => {}); test('later', { skip: true }, () => {}); test('sum', () => assert.equal(1 + 1, WANT))"
	for name, c := range map[string]struct {
		files   files
		command string // a part of it
		unit    string // what precedes good, later and sum in the tests' names; "" if they cannot be read
	}{
		"maven": {files{"pom.xml": samplePOM, ".mvn/maven.config": "--offline -Dmaven.repo.local=/usr/share/maven-repo", "src/test/java/ATest.java": `import org.junit.*;
public class ATest { @Test public void good() {} @Ignore @Test public void later() {} @Test public void sum() { Assert.assertEquals(WANT, 1 + 1); } }`},
			"mvn ", "ATest::"},
		"minitest": {files{"Gemfile": "gem 'rake'\ngem 'minitest'", "Rakefile": rakefile, "test/test_a.rb": `require "minitest/autorun"
class A < Minitest::Test; def test_good; end; def test_later; skip; end; def test_sum; assert_equal WANT, 1 + 1, "\"é\""; end; end`},
			"bundle exec rake test", "A::test_"},
		"test-unit": {files{"a.gemspec": "", "test/a_test.rb": `require "test/unit"
class A < Test::Unit::TestCase; def test_good; end; def test_later; omit; end; def test_sum; assert_equal WANT, 1 + 1; end; end`},
			"ruby -Ilib", "A::test_"},
		"rspec": {files{"Gemfile": "gem 'rspec'", "spec/a_spec.rb": `RSpec.describe("a") { it("good") {}; xit("later") {}; it("sum") { expect(1 + 1).to eq WANT } }`},
			"bundle exec rspec", "spec/a_spec.rb::a "},
		"phpunit": {files{
			"composer.json": `{"scripts": {"test": ["@unit"], "unit": "phpunit"}}`,
			"phpunit.xml":   `<phpunit><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>`,
			"tests/ATest.php": `<?php class ATest extends PHPUnit\Framework\TestCase { function test_good() { $this->assertTrue(true); }
function test_later() { $this->markTestSkipped(); } function test_sum() { $this->assertSame(WANT, 1 + 1); } }`},
			"composer run test", "ATest::test_"},
		"mix": {files{"mix.exs": "defmodule A.Mix do\nuse Mix.Project\ndef project, do: [app: :a, version: \"1.0.0\"]\nend", "test/test_helper.exs": "ExUnit.start()",
			"test/a_test.exs": "defmodule ATest do\nuse ExUnit.Case\ntest \"good\", do: :ok\n@tag :skip\ntest \"later\", do: :ok\ntest \"sum\", do: assert(1 + 1 == WANT, \"\\\"\\n\")\nend"},
			"mix test", "ATest::test "},
		"cmake": {files{"sum.c": "int main(void) { return 1 + 1 != WANT; }", "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(a C)
option(A_BUILD_TESTS "" OFF)
if(A_BUILD_TESTS)
enable_testing()
add_executable(sum sum.c)
add_test(sum sum)
add_test(good true)
add_test(later true)
set_tests_properties(later PROPERTIES DISABLED ON)
endif()`}, "ctest ", "ctest::"},
		"deno": {files{"deno.jsonc": `{"tasks": {"test": "deno test",}} // a comment`,
			"a_test.js": `Deno.test("good", () => {}); Deno.test.ignore("later", () => {}); Deno.test("sum", () => { if (1 + 1 != WANT) throw Error() })`},
			"deno task test", "a_test.js::"},
		"task": {files{"Taskfile.yml": "version: '3'\ntasks:\n  test: {deps: [unit]}\n  unit: node --test", "a.test.js": nodeTest}, "task --force test", "a.test.js::"},
		"mise": {files{"mise.toml": "[tasks]\ntest = 'node --test'", "a.test.js": nodeTest}, "mise run test", "a.test.js::"},
		"yarn": {files{"yarn.lock": "", "package.json": `{"scripts": {"test": "node --test"}}`, "a.test.js": nodeTest}, "yarn test", ""},
		"bun": {files{"bun.lock": "", "package.json": `{"scripts": {"test": "bun test"}}`,
			"a.test.js": `import { test, expect, describe } from "bun:test"
describe("a", () => { test("good", () => {}); test.skip("later", () => {}); test("sum", () => expect(1 + 1).toBe(WANT)) })`}, "bun run test", "a.test.js::a/"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			gates, err := Detect(c.files.fs(), ".")
			if err != nil || len(gates) != 1 || !strings.Contains(gates[0].Command, c.command) {
				t.Fatalf("detected %v, %v", gates, err)
			}
			good, later, sum := c.unit+"good", c.unit+"later", c.unit+"sum"
			for want, r := range map[string]Result{
				"2": {Status: Green, Tests: &Tests{Passed: list(good, sum), Skipped: list(later)}},
				"3": {Status: Red, Tests: &Tests{Passed: list(good), Failed: list(sum), Skipped: list(later)}},
			} {
				project := files{}
				for file, content := range c.files {
					project[file] = strings.ReplaceAll(content, "WANT", want)
				}
				if c.unit == "" {
					r.Tests = nil
				}
				j := job(t, project, gates[0].Command)
				j.Env = append(j.Env, "LANG=C.UTF-8", "DENO_NO_UPDATE_CHECK=1", "DO_NOT_TRACK=1", "MISE_OFFLINE=1")
				j.Gate.Command += " && ls"
				got, unreached := run(t, j), name == "test-unit" || name == "deno" // by a stand-in, which could pass the failure over
				if wantResult(t, got, r.Status, r.Tests); got.StoppedShort() != (unreached && want == "3") {
					t.Errorf("past the failed test: %+v", got.Rest)
				}
			}
		})
	}
}

func TestBunFilesThatDoNotRun(t *testing.T) {
	t.Parallel()
	if os.Getenv("RALPH_TEST_TOOLCHAINS") == "" {
		t.Skip("needs bun: set RALPH_TEST_TOOLCHAINS=1")
	}
	project := files{
		"a.test.js": `test("ok", () => {})`, "b.test.js": `throw new Error("cannot load")`,
		"c.test.js": `beforeAll(() => { throw new Error("no db") }); test("t", () => {})`,
	}
	got := run(t, job(t, project, "DO_NOT_TRACK=1 bun test >/dev/null 2>&1"))
	wantResult(t, got, Red, &Tests{Passed: list("a.test.js::ok"), Broken: list("b.test.js", "c.test.js")})
	wantText(t, got.Summary, "cannot load", "no db")
	if got := run(t, job(t, project, "DO_NOT_TRACK=1 bun test --bail")); !got.StoppedShort() {
		t.Errorf("with --bail: %+v", got.Tests)
	}
}

// These tools cannot be installed for the tests, so a script prints or writes what their documentation describes.
func TestFormatsOfOtherRunners(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		want   Tests
	}{
		"swift": {`echo "Test Case 'A.testGood' started at 1
Test Case 'A.testGood' passed (0.0 seconds)
Test Case '-[M.A testSum]' failed (0.1 seconds).
Test Case 'A.testLater' skipped (0.0 seconds)
✔ Test adds() passed after 0.001 seconds.
✘ Test run with 2 tests failed after 0.002 seconds."`,
			Tests{Passed: list("A::testGood", "swift::adds()"), Failed: list("M.A::testSum"), Skipped: list("A::testLater")}},
		"dotnet": {`echo '<TestRun><Results><UnitTestResult testName="A.Good" outcome="Passed"/><UnitTestResult testName="A.Later" outcome="NotExecuted"/>
<UnitTestResult testName="A.Sum" outcome="Failed"/></Results></TestRun>' >"$VSTestResultsDirectory/a.$VSTestLogger"`,
			Tests{Passed: list("dotnet::A.Good"), Failed: list("dotnet::A.Sum"), Skipped: list("dotnet::A.Later")}},
		"dart": {`echo '{"type":"suite","suite":{"id":0,"path":"a.dart"}}
{"type":"testStart","test":{"id":1,"suiteID":0,"name":"loading a.dart"}}
{"type":"testDone","testID":1,"result":"success","hidden":true}
{"type":"testStart","test":{"id":2,"suiteID":0,"name":"good"}}
{"type":"testDone","testID":2,"result":"success"}
{"type":"suite","suite":{"id":3,"path":"b.dart"}}
{"type":"testStart","test":{"id":4,"suiteID":3,"name":"loading b.dart"}}
{"type":"testDone","testID":4,"result":"error"}' >"${3#json:}"`,
			Tests{Passed: list("a.dart::good"), Broken: list("b.dart")}},
	} {
		j := job(t, files{"bin/" + name: "#!/bin/sh\n" + c.script + "\nexit 1"}, name+" test")
		j.Env[0] = "PATH=" + j.Dir + "/bin:" + os.Getenv("PATH")
		wantResult(t, run(t, j), Red, &c.want)
	}
}
