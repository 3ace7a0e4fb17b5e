-- nvim --clean -n --headless -l neovim.lua PLUGIN MEMO RIGHT WRONG MENDED [MODEL], with irac on PATH
local plugin, memo, right, wrong, mended, model = unpack(arg)

vim.opt.runtimepath:append(plugin)
vim.cmd.runtime('plugin/irac.lua')
vim.lsp.config('irac', { cmd = { 'irac', 'lsp', model and '--model=' .. model } })
vim.lsp.enable('irac')
vim.cmd('filetype on')
vim.cmd.edit(memo)

local said = {}
vim.notify = function(message) table.insert(said, message) end
vim.lsp.handlers['window/showMessage'] = function(_, shown) table.insert(said, shown.message) end

local function wait(what, is_so)
  assert(vim.wait(150000, is_so, 20), what .. ' never came: ' .. vim.inspect(said))
end

local function hear(words)
  wait(words, function() return table.concat(said, '\n'):find(words, 1, true) ~= nil end)
  said = {}
end

local function marks()
  local diagnostics = vim.diagnostic.get(0)
  table.sort(diagnostics, function(a, b) return a.lnum < b.lnum end)
  return vim.tbl_map(function(mark)
    local words = vim.api.nvim_buf_get_text(0, mark.lnum, mark.col, mark.end_lnum, mark.end_col, {})
    return { mark.code, table.concat(words, '\n') }
  end, diagnostics)
end

local function expect(expected)
  wait(vim.inspect(expected), function() return vim.deep_equal(marks(), expected) end)
end

local function go_to(words) assert(vim.fn.search('\\V' .. words, 'w') > 0, words) end

local function hover()
  vim.lsp.buf.hover()
  wait('a hover', function() return vim.b.lsp_floating_preview ~= nil end)
  local window = vim.b.lsp_floating_preview
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
  vim.api.nvim_win_close(window, true)
  vim.b.lsp_floating_preview = nil
  return table.concat(lines, '\n')
end

local function correct(title)
  vim.ui.select = function(items, _, choose)
    choose(assert(vim.iter(items):find(function(item) return item.action.title == title end), title))
  end
  vim.cmd.Irac('correct')
end

local function tint()
  local found = vim.iter(vim.inspect_pos().extmarks):find(function(mark) return mark.ns == 'irac.roles' end)
  return found and found.opts.hl_group
end

local function letter()
  local line = vim.fn.line('.') - 1
  local range = { start = { line = line, character = 0 }, ['end'] = { line = line, character = 0 } }
  local hint = vim.lsp.inlay_hint.get({ bufnr = 0, range = range })[1]
  return hint and hint.inlay_hint.label
end

-- A tiny model of random weights has no sense of the law, so only the places of its marks are known.
if model then
  wait('two marks', function() return #marks() == 2 end)
  assert(marks()[1][2] == right and marks()[2][2] == wrong, vim.inspect(marks()))
  io.stdout:write('Neovim saw the marks\n')
  return
end

expect({ { 'answer/likely-correct', right }, { 'answer/likely-incorrect', wrong } })
go_to(wrong)
assert(hover():find('A landlord may not deduct', 1, true))
vim.api.nvim_set_current_line('2. ' .. mended)
expect({ { 'answer/likely-correct', right }, { 'answer/likely-correct', mended } })

go_to('She moved out')
wait('a tint', function() return tint() == 'IracFacts' end)
correct("Change this sentence's role to analysis")
wait('a corrected role', function() return tint() == 'IracAnalysis' and letter() == 'A' end)

go_to('A tenant who proves')
local before = hover()
vim.cmd.Irac('retrain')
wait('progress', function() return #vim.api.nvim_list_wins() == 2 end)
hear('Version 1 of the roles model is switched on')
wait('the new version’s labels', function() return hover() ~= before end)
vim.cmd.Irac('status')
hear('version 1')

go_to(mended)
correct('Mark this answer incorrect')
expect({ { 'answer/likely-correct', right }, { 'answer/likely-incorrect', mended } })

vim.cmd.Irac('roles')
wait('hidden roles', function() return tint() == nil end)
assert(vim.deep_equal(vim.fn.getcompletion('Irac f', 'cmdline'), { 'fine-tune', 'forget' }))
assert(vim.deep_equal(vim.fn.getcompletion('Irac export r', 'cmdline'), { 'roles' }))
vim.cmd('Irac export facts out.jsonl')
hear('write :Irac export answers|roles FILE')
vim.cmd('Irac export roles out.jsonl')
hear('Wrote 1 corrections')

vim.cmd.Irac('authorities')
wait('the table', function() return vim.fn.getline(1) == 'Table of authorities' end)

vim.cmd.checkhealth('irac')
wait('a health report', function() return vim.fn.search('the server is running', 'nw') > 0 end)
assert(vim.fn.search('ERROR', 'nw') == 0)

io.stdout:write('Neovim saw the marks\n')
