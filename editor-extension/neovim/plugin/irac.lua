local group = vim.api.nvim_create_augroup('irac', {})

--- Autocommands, and not `on_attach`, which a user's own would replace.
---@param event string
---@param callback fun(client: vim.lsp.Client, arguments: vim.api.keyset.create_autocmd.callback_args)
local function on(event, callback)
  vim.api.nvim_create_autocmd(event, {
    group = group,
    callback = function(arguments)
      local client = vim.lsp.get_client_by_id(arguments.data.client_id)
      if client and client.name == 'irac' then callback(client, arguments) end
    end,
  })
end

on('LspAttach', function(client, arguments)
  vim.lsp.inlay_hint.enable(true, { bufnr = arguments.buf })
  vim.diagnostic.config({ virtual_text = true }, vim.lsp.diagnostic.get_namespace(client.id))
end)

on('LspDetach', function(_, arguments) require('irac.roles').clear(arguments.buf) end)

on('LspProgress', function(_, arguments) require('irac.progress').show(arguments.data.params) end)

vim.api.nvim_create_user_command('Irac', function(command) require('irac.commands').run(command.fargs) end, {
  nargs = '+',
  desc = 'Retrain irac, and manage its corrections and models',
  complete = function(lead, line, position) return require('irac.commands').complete(lead, line:sub(1, position)) end,
})
