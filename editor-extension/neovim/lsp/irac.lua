---@type vim.lsp.Config
return {
  cmd = { 'irac', 'lsp' },
  -- Not the current folder, which is often a matter's, where anyone may have planted a file.
  cmd_cwd = vim.env.VIMRUNTIME,
  filetypes = { 'markdown', 'text' },
  -- Semantic tokens of irac's own types would have no colours.
  capabilities = { experimental = { iracLabels = true } },
  handlers = {
    ['irac/labels'] = function(_, labels, context) require('irac.roles').paint(labels, context.client_id) end,
  },
}
