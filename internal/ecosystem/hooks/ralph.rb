# Loaded into every Ruby of a gate. Once Minitest, RSpec or test-unit is defined, it listens to it and
# writes each result to $RALPH_TEST_EVENTS. It requires nothing, so that Bundler still picks every gem.
module RalphHook
  EVENTS = ENV["RALPH_TEST_EVENTS"]

  # Runners that the tests themselves start stay out of the results.
  def self.claim
    ENV.delete("RALPH_TEST_EVENTS")
  end

  def self.record(file, name, outcome, message = nil)
    fields = { file: file, name: name, outcome: outcome, message: message }.map do |key, value|
      text = value.to_s.dup.force_encoding("UTF-8").scrub[0, 2000]
      %("#{key}":"#{text.gsub(/["\\\x00-\x1f]/) { |c| format("\\u%04x", c.ord) }}")
    end
    File.write("#{EVENTS}/events.#{Process.pid}", "{#{fields.join(",")}}\n", mode: "ab")
  rescue SystemCallError
    nil # the exit status then decides alone
  end

  module Minitest
    def start(*)
      RalphHook.claim
      super
    end

    def record(result)
      outcome = result.skipped? ? :skipped : result.passed? ? :passed : :failed
      # A spec's method has its position in its name.
      name = result.name.sub(/\Atest_\d{4}_/, "")
      RalphHook.record(result.respond_to?(:klass) ? result.klass : result.class, name, outcome, result.failure&.message)
      super
    end
  end

  module RSpec
    def start(*)
      RalphHook.claim
      super
    end

    # An example with no description is given one from its matcher, which changes with its result.
    def example_finished(example)
      result = example.execution_result
      name = example.metadata[:description_args].empty? ? "#{example.example_group.metadata[:full_description]} #{example.metadata[:scoped_id]}" : example.full_description
      RalphHook.record(File.expand_path(example.metadata[:rerun_file_path]), name, result.status == :pending ? :skipped : result.status, result.exception&.message)
      super
    end

    def notify_non_example_exception(error, *)
      RalphHook.record("*", "", :failed, error.message)
      super
    end
  end

  module TestUnit
    def run(result, *)
      RalphHook.claim
      before = result.faults.size
      super.tap do
        fault = result.faults.drop(before).find { |f| f.label != "Notification" }
        outcome = fault.nil? ? :passed : %w[Omission Pending].include?(fault.label) ? :skipped : :failed
        RalphHook.record(self.class, local_name, outcome, fault&.message)
      end
    end
  end

  LISTENERS = { "Minitest::CompositeReporter" => Minitest, "RSpec::Core::Reporter" => RSpec, "Test::Unit::TestCase" => TestUnit }.freeze
  name = Module.instance_method(:name)
  trace = TracePoint.new(:end) do |point|
    listener = LISTENERS[name.bind(point.self).call]
    point.self.prepend(listener) if listener
  end
  trace.enable if EVENTS
end
