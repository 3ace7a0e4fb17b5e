--- `:checkhealth irac`
local M = {}

function M.check()
  vim.health.start('irac')
  if vim.fn.has('nvim-0.11') == 0 then return vim.health.error('irac needs Neovim 0.11 or later') end
  local config = vim.lsp.config.irac
  local program = config.cmd[1]
  if vim.fn.executable(program) == 0 then
    return vim.health.error(program .. ' is not on PATH', 'Install it, or set `cmd`: see :help irac-settings')
  end
  vim.health.ok('program: ' .. vim.fn.exepath(program))

  if #vim.lsp.get_clients({ name = 'irac' }) > 0 then
    vim.health.ok('the server is running')
  else
    vim.health.warn('the server is not running', "Call vim.lsp.enable('irac'), and open a Markdown or text file")
  end
  if not vim.o.termguicolors then vim.health.warn('roles have no tints', ":set termguicolors, or see :help irac-colours") end

  local status = vim.system({ program, 'status' }, { text = true, cwd = config.cmd_cwd }):wait()
  if status.code == 0 then
    vim.health.info(status.stdout)
  else
    vim.health.error(status.stderr)
  end
end

return M
