--- Neovim shows no LSP progress by itself, so irac's goes in a small window in the corner.
local M = {}

local buffer = vim.api.nvim_create_buf(false, true)
local window ---@type integer?
local running = {} ---@type table<string, string>

---@param report { token: string, value: { kind: string, message?: string, percentage?: integer } }
function M.show(report)
  local progress = report.value
  local share = (progress.percentage or 0) > 0 and (' (%d%%)'):format(progress.percentage) or ''
  running[report.token] = progress.kind ~= 'end' and (' irac: %s%s '):format(progress.message, share) or nil
  -- Windows cannot be opened or closed from the command-line window.
  if vim.fn.getcmdwintype() ~= '' then return end
  if window and vim.api.nvim_win_is_valid(window) then vim.api.nvim_win_close(window, true) end
  local _, line = next(running)
  if not line then return end
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, { (line:gsub('%c', ' ')) })
  window = vim.api.nvim_open_win(buffer, false, {
    relative = 'editor',
    anchor = 'SE',
    row = vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = vim.fn.strdisplaywidth(line),
    height = 1,
    style = 'minimal',
    border = 'none',
    focusable = false,
    noautocmd = true,
  })
end

return M
