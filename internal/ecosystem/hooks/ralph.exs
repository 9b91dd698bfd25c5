# Loaded before `mix test`. It adds a formatter that writes each result to the file $RALPH_MIX_EVENTS.
defmodule RalphFormatter do
  use GenServer

  def init(_options), do: {:ok, System.get_env("RALPH_MIX_EVENTS")}

  def handle_cast({:test_finished, test}, path) do
    {outcome, message} =
      case test.state do
        nil -> {"passed", ""}
        {:failed, [{kind, reason, _} | _]} -> {"failed", Exception.format_banner(kind, reason)}
        {:invalid, _} -> {"failed", "setup_all failed"}
        _ -> {"skipped", ""}
      end

    # A doctest has its position in its name.
    name = String.replace(to_string(test.name), ~r/^(doctest .*) \(\d+\)$/, "\\1")
    fields = [file: inspect(test.module), name: name, outcome: outcome, message: String.slice(message, 0, 2000)]
    File.write(path, ["{", Enum.map_join(fields, ",", fn {key, value} -> ~s("#{key}":"#{escape(value)}") end), "}\n"], [:append])
    {:noreply, path}
  end

  def handle_cast(_event, path), do: {:noreply, path}

  defp escape(text), do: String.replace(text, ~r/["\\\x00-\x1f]/, fn char -> "\\u00" <> Base.encode16(char) end)
end

Application.put_env(:ex_unit, :formatters, [ExUnit.CLIFormatter, RalphFormatter], persistent: true)
