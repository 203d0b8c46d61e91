"""A real editor, without a screen, with the set-up of the manual."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from manual import blocks, read
from trees import METADATA, play, write

SCHEMA = '{"properties": {"servers": {"type": "array"}}}'
SESSION = """
local seen = {}
local function codes()
  local found = vim.tbl_map(function(each) return each.code end, vim.diagnostic.get(0))
  table.sort(found)
  return table.concat(found, " ")
end
local function await(expected)
  assert(vim.wait(120000, function() return codes() == expected end, 20), expected .. " is not " .. codes())
end
local function ask(method, params)
  params.textDocument = { uri = vim.uri_from_bufnr(0) }
  return select(2, next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 120000))).result
end
local function line(number)
  return vim.api.nvim_buf_get_lines(0, number, number + 1, true)[1]
end

local is_done, fault = pcall(function()
  vim.cmd("edit my\\\\ module/main.yaml")
  vim.api.nvim_buf_set_lines(0, -1, -1, true, { "    - ansible.builtin.shell: echo é😀; reboot" })
  await("forbidden-reboot")
  local found = vim.diagnostic.get(0)[1]
  seen.marked = line(found.lnum):sub(found.col + 1, found.end_col)

  local place = { line = found.lnum, character = found.col }
  seen.page = ask("hover", { position = place }).contents.value
  local actions = ask("codeAction", { range = { start = place, ["end"] = place }, context = { diagnostics = {} } })
  vim.lsp.util.apply_workspace_edit(actions[#actions].edit, "utf-16")
  await("unexplained-suppression")
  vim.api.nvim_buf_set_lines(0, found.lnum, found.lnum + 1, true, { line(found.lnum) .. "the node is drained" })
  await("")
  seen.comment = line(found.lnum)

  local begun = '    - ansible.builtin.debug: {msg: "{{ values.'
  vim.api.nvim_buf_set_lines(0, -1, -1, true, { begun })
  await("syntax-error")
  seen.completed = ask("completion", { position = { line = found.lnum + 2, character = #begun } })[1].label
end)
seen.fault = fault
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
vim.cmd("qall!")
"""


@pytest.mark.slow
def test_neovim_shows_a_finding_and_its_page_suppresses_it_and_completes_a_value(tmp_path):
    newer, older = (code for _, code in blocks(read("docs/editors.md"), "lua"))
    files = {
        "init.lua": f"if vim.fn.has('nvim-0.11') == 1 then\n{newer}else\n{older}end\n",
        "session.lua": SESSION,
        "my module/metadata.yaml": METADATA + "valuesJsonSchema: schema.json\n",
        "my module/schema.json": SCHEMA,
        "my module/main.yaml": play("- ansible.builtin.debug:\n    var: values.servers").replace("\n", "\r\n"),
    }
    homes = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), str(tmp_path / "x"))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["nvim", "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-c", "luafile session.lua"]
    env = {**os.environ, **homes, "PATH": path}
    subprocess.run(command, cwd=write(tmp_path, files), env=env, stdin=subprocess.DEVNULL, timeout=300, check=True)

    seen = json.loads((tmp_path / "seen.json").read_text())
    assert "fault" not in seen
    assert seen.pop("page").startswith("### forbidden-reboot")
    assert seen == {
        "marked": "reboot",
        "comment": "    # hookcheck: ignore[forbidden-reboot] the node is drained",
        "completed": "servers",
    }
