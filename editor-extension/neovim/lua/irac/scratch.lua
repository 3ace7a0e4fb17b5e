--- Buffers that are only in memory, because what they show may quote a document.
local M = {}

local buffers = {} ---@type table<string, integer>

---@param name string
---@return integer
function M.buffer(name)
  if not (buffers[name] and vim.api.nvim_buf_is_loaded(buffers[name])) then
    buffers[name] = vim.api.nvim_create_buf(false, true)
  end
  return buffers[name]
end

---@param name string
function M.show(name)
  if vim.fn.bufwinid(M.buffer(name)) == -1 then vim.api.nvim_open_win(M.buffer(name), true, { split = 'below' }) end
end

return M
