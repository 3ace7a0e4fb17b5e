--- Tints each sentence by its role.
local M = {}

local namespace = vim.api.nvim_create_namespace('irac.roles')

local TINTS = {
  facts = { group = 'IracFacts', light = '#e9e0b8', dark = '#35311f' },
  issue = { group = 'IracIssue', light = '#e3cdee', dark = '#33283f' },
  rule = { group = 'IracRule', light = '#c6d9f2', dark = '#1f2e42' },
  analysis = { group = 'IracAnalysis', light = '#c4e3d2', dark = '#1e342c' },
  conclusion = { group = 'IracConclusion', light = '#f1d2c2', dark = '#3c2a24' },
  citation = { group = 'IracCitation', light = '#d5d7de', dark = '#24272d' },
}
--- Below syntax, search and diagnostics.
local PRIORITY = 40

local function define_tints()
  for _, tint in pairs(TINTS) do
    vim.api.nvim_set_hl(0, tint.group, { bg = tint[vim.o.background], default = true })
  end
end

define_tints()
vim.api.nvim_create_autocmd('ColorScheme', { group = 'irac', callback = define_tints })

---@param buffer integer
function M.clear(buffer) vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1) end

---@param labelled { uri: string, version: integer, labels: { range: lsp.Range, tone: string }[] }
---@param client_id integer
function M.paint(labelled, client_id)
  local client, buffer = vim.lsp.get_client_by_id(client_id), vim.uri_to_bufnr(labelled.uri)
  -- Until the labels catch up with an edit, Neovim moves the old tints along.
  if not client or not client.attached_buffers[buffer] or vim.lsp.util.buf_versions[buffer] ~= labelled.version then
    return
  end
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, true)
  ---@param at lsp.Position
  local function column(at) return vim.str_byteindex(lines[at.line + 1], client.offset_encoding, at.character, false) end
  M.clear(buffer)
  for _, label in ipairs(labelled.labels) do
    local from, to = label.range.start, label.range['end']
    if TINTS[label.tone] and to.line < #lines then
      local mark = { end_row = to.line, end_col = column(to), hl_group = TINTS[label.tone].group, priority = PRIORITY }
      vim.api.nvim_buf_set_extmark(buffer, namespace, from.line, column(from), mark)
    end
  end
end

---@param client vim.lsp.Client
function M.toggle(client)
  local is_hidden = vim.tbl_get(client.settings, 'irac', 'roles', 'show') == false
  client.settings = vim.tbl_deep_extend('force', client.settings, { irac = { roles = { show = is_hidden } } })
  client:notify('workspace/didChangeConfiguration', { settings = client.settings })
end

function M.legend()
  local chunks = {}
  for _, role in ipairs({ 'facts', 'issue', 'rule', 'analysis', 'conclusion', 'citation' }) do
    vim.list_extend(chunks, { { (' %s '):format(role), TINTS[role].group }, { ' ' } })
  end
  vim.api.nvim_echo(chunks, false, {})
end

return M
