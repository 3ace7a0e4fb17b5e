-- nvim --clean -n --headless -l neovim.lua IRAC MEMO RIGHT WRONG MENDED [MODEL]
local irac, memo, right, wrong, mended, model = unpack(arg)

vim.lsp.config('irac', { cmd = { irac, 'lsp', model and '--model=' .. model }, filetypes = { 'markdown', 'text' } })
vim.lsp.enable('irac')
vim.cmd('filetype on')
vim.cmd.edit(memo)

local function marks()
  local diagnostics = vim.diagnostic.get(0)
  table.sort(diagnostics, function(a, b) return a.lnum < b.lnum end)
  return vim.tbl_map(function(mark)
    local words = vim.api.nvim_buf_get_text(0, mark.lnum, mark.col, mark.end_lnum, mark.end_col, {})
    return { mark.code, table.concat(words, '\n') }
  end, diagnostics)
end

local function expect(expected)
  local found = vim.wait(120000, function() return vim.deep_equal(marks(), expected) end, 20)
  assert(found, vim.inspect(marks()))
end

-- A tiny model of random weights has no sense of the law, so only the places of its marks are known.
if model then
  assert(vim.wait(120000, function() return #marks() == 2 end, 20), 'no marks')
  assert(marks()[1][2] == right and marks()[2][2] == wrong, vim.inspect(marks()))
  io.stdout:write('Neovim saw the marks\n')
  return
end

expect({ { 'answer/likely-correct', right }, { 'answer/likely-incorrect', wrong } })

local warning = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.WARN })[1]
vim.api.nvim_win_set_cursor(0, { warning.lnum + 1, warning.col })
vim.lsp.buf.hover()
assert(vim.wait(120000, function() return vim.b.lsp_floating_preview ~= nil end, 20), 'no hover')
local hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview), 0, -1, true)
assert(table.concat(hover, '\n'):find('A landlord may not deduct', 1, true), vim.inspect(hover))

vim.api.nvim_buf_set_text(0, warning.lnum, warning.col, warning.end_lnum, warning.end_col, { mended })
expect({ { 'answer/likely-correct', right }, { 'answer/likely-correct', mended } })

io.stdout:write('Neovim saw the marks\n')
