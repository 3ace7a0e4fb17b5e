---@type vim.lsp.Config
return {
  cmd = { 'irac', 'lsp' },
  -- Not the current folder, which is often a matter's, where anyone may have planted a file.
  cmd_cwd = vim.env.VIMRUNTIME,
  filetypes = { 'markdown', 'text' },
  -- Semantic tokens of irac's own types would have no colours.
  capabilities = { experimental = { iracLabels = true } },
  handlers = {
    ['window/logMessage'] = function(_, logged)
      vim.api.nvim_buf_set_lines(require('irac.scratch').buffer('log'), -1, -1, true, vim.split(logged.message, '\n'))
    end,
    ['irac/labels'] = function(_, labels, context) require('irac.roles').paint(labels, context.client_id) end,
  },
}
